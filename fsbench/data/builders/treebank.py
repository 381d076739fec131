"""The English Web Treebank: a word's grammatical role, from its form and its neighbours."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from fsbench.data.builders.common import Parts
from fsbench.data.features import bag


def treebank(files: Sequence[Path]) -> Parts:
    """A node's id is its sentence's, a colon, and its number there."""
    ids, relations, edges, tokens = [], [], [], []
    for file in files:
        for line in file.read_text("utf-8").split("\n"):
            if line.startswith("# sent_id = "):
                sentence = line.removeprefix("# sent_id = ")
            elif line.partition("\t")[0].isdecimal():
                number, word, *_, head, relation, _, _ = line.split("\t")
                ids.append(f"{sentence}:{number}")
                relations.append(relation)
                edges += [(ids[-1], f"{sentence}:{other}") for other in (int(number) - 1, head)]
                tokens.append(_tokens(word))
    return Parts(ids, relations, edges, bag(tokens, least=3))


def _tokens(word: str) -> set[str]:
    lower = word.lower()
    shape = "".join(kind for kind, _ in groupby(word, _kind))
    return {f"word {lower}", f"last2 {lower[-2:]}", f"last3 {lower[-3:]}", f"shape {shape}"}


def _kind(character: str) -> str:
    if character.isupper():
        return "X"
    if character.islower():
        return "x"
    return "d" if character.isdigit() else character
