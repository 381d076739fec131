"""Each recipe, on a few made-up lines in its source's layout."""

import numpy as np

from fsbench.data.builders.common import Parts, built_once
from fsbench.data.builders.stacks import stacks
from fsbench.data.builders.treebank import treebank
from fsbench.data.builders.wordnet import wordnet
from fsbench.data.features import ASCII_WORD, bag, bag_of_words

RINGS = r"""
\begin{lemma}\label{first}\begin{slogan}Aside\end{slogan} A ring \ref{schemes-first}.\end{lemma}
\begin{proof}Hidden words, and \ref{second}, \ref{section}, \ref{nothing}.\end{proof}
Prose cites \ref{third}.
\begin{remark}\label{untagged}Ignored\end{remark}
\begin{proof}\ref{third}\end{proof}
\begin{definition}\label{second}\begin{enumerate}\item\label{third} one\end{enumerate}
\end{definition}
"""
TAGS = "# tag,label\n3,rings-first\n1,rings-second\n2,schemes-first\n4,rings-third\n5,rings-section"
SYNSETS = """
02-n:
  definition: [a number, another sense]
  example:
  - {source: 01-v, text: nested}
  hypernym:
  - 01-n
  ili: i1
  members: [007, no]
01-n:
  definition:
  - 'a thing:
    any'
  members: [entity]
"""


def written(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in files]


def edges_within(parts):
    return sorted(edge for edge in parts.edges if edge[1] in parts.ids)


def test_a_statement_has_its_tag_and_its_proofs_citations_and_no_chapter_in_its_text(tmp_path):
    schemes = r"\begin{theorem}\label{first}By \ref{rings-second}, é.\end{theorem}"
    parts = stacks(written(tmp_path, {"rings.tex": RINGS, "schemes.tex": schemes, "tags": TAGS}))
    assert parts.ids == ["1", "2", "3"]
    assert parts.classes == ["rings", "schemes", "rings"]
    assert parts.texts == ["one", "By , é.", "A ring ."]
    assert sorted(parts.edges) == [("2", "1"), ("3", "1"), ("3", "2"), ("3", "5")]


def test_a_synsets_words_stay_text(tmp_path):
    verbs = "01-v:\n  definition: [to be]\n  members: [true]\n  similar: [02-n, 09-v]"
    parts = wordnet(written(tmp_path, {"noun.Tops.yaml": SYNSETS, "verb.stative.yaml": verbs}))
    assert parts.ids == ["01-n", "01-v", "02-n"]
    assert parts.classes == ["noun.Tops", "verb.stative", "noun.Tops"]
    assert parts.texts == ["entity: a thing: any", "true: to be", "007, no: a number"]
    assert edges_within(parts) == [("01-v", "02-n"), ("02-n", "01-n")]


def test_a_word_is_joined_to_its_head_and_to_the_word_before_it(tmp_path):
    words = [("1-2", "We're", "_", "_"), ("1", "We", "3", "nsubj:pass"), ("2", "'re", "3", "aux")]
    words += [("3", "B52s", "0", "root"), ("3.1", "gap", "_", "_")]
    lines = ("{}\t{}\t_\t_\t_\t_\t{}\t{}\t_\t_\n".format(*word) for word in words)
    sentence = "".join(lines)
    text = "".join(f"# sent_id = {name}\n# text = 1\n{sentence}\n" for name in "abc")
    parts = treebank(written(tmp_path, {"dev.conllu": text}))
    assert parts.ids[:4] == ["a:1", "a:2", "a:3", "b:1"]
    assert parts.classes == ["nsubj:pass", "aux", "root"] * 3
    pairs = {tuple(sorted(edge)) for edge in edges_within(parts)}
    assert pairs == {(f"{s}:{i}", f"{s}:{j}") for s in "abc" for i, j in ("12", "13", "23")}
    assert (parts.features @ parts.features.T).toarray()[0].tolist() == [4, 0, 0] * 3


def test_words_are_lower_cased_and_neither_rare_nor_stop_words():
    words = bag_of_words(["The Ring, ring x", "the field of a RING x", "Field2 é"], ASCII_WORD, 2)
    assert words.toarray().tolist() == [[0, 1], [1, 1], [1, 0]]


def test_a_dataset_is_built_once_for_its_files_with_a_split_by_name(tmp_path):
    classes = [name for name in "lkjihgfedcbZ" for _ in range(15)] + ["rare"] * 14
    ids, calls = [f"node {node}" for node in range(len(classes))], []

    def recipe(files):
        calls.append(files)
        edges = [("node 0", "node 1"), ("node 1", "node 0"), ("node 2", "nobody")]
        return Parts(ids, classes, edges, bag([{name} for name in classes], 1), classes)

    [source] = written(tmp_path, {"source": str(tmp_path)})
    first, again = built_once(recipe, source), built_once(recipe, source)
    assert (len(calls), again.fingerprint) == (1, first.fingerprint)
    assert (again.ids.tolist(), again.texts, again.counts) == (ids, classes, (194, 1, 13, 12))
    roles = again.split.train, again.split.validation, again.split.test
    assert ["".join(map(again.class_name, role)) for role in roles] == ["Zbcdefl", "gh", "ijk"]
    assert np.flatnonzero(again.labels < 0).tolist() == list(range(180, 194))
    source.write_text("changed")
    built_once(recipe, source)
    assert len(calls) == 2
