"""Binary features from each node's words, or from any other tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from fsbench.data.graphs import Graph, canonical
from fsbench.errors import UserError

ASCII_WORD = re.compile(r"[a-z]{2,}")


def with_words(graph: Graph, texts: Sequence[str]) -> Graph:
    """A user's graph, with the words of its nodes' texts after any features that it has."""
    words = bag_of_words(texts, _any_word(), least=2)
    if not words.shape[1]:
        raise UserError("No word is in the texts of two nodes. Check `text`, or set `text_model`.")
    notes = graph.notes
    if wordless := (np.diff(words.indptr) == 0).sum():
        notes += (f"Nodes whose text shares no word with another's: {wordless:,}.",)
    return Graph(graph.adjacency, canonical(sparse.hstack([graph.features, words])), notes)


def _any_word() -> re.Pattern[str]:
    """Many scripts write vowels as marks, which `re` does not take for letters."""
    marks = "".join(c for c in map(chr, range(0x20000)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"[^\W\d_](?:[^\W\d_]|[{marks}])+")


def bag_of_words(texts: Iterable[str], word: re.Pattern[str], least: int) -> sparse.csr_array:
    """Lower-cased, and without scikit-learn's English stop words."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # slow to load

    return bag([set(word.findall(text.lower())) - ENGLISH_STOP_WORDS for text in texts], least)


def bag(tokens: Sequence[set[str]], least: int) -> sparse.csr_array:
    """[nodes, the tokens that at least so many nodes have], with the columns in their order."""
    counts = Counter(token for own in tokens for token in own)
    kept = sorted(token for token, count in counts.items() if count >= least)
    column = {token: index for index, token in enumerate(kept)}
    rows = [sorted(column[token] for token in own if token in column) for own in tokens]
    columns = np.array([index for row in rows for index in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts), (len(rows), len(kept)))
