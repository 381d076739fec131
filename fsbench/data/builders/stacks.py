"""The Stacks Project: a mathematical statement's chapter, from its words and its citations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fsbench.data.builders.common import Parts
from fsbench.data.features import ASCII_WORD, bag_of_words

KINDS = "lemma|proposition|theorem|definition|remark|remarks|example|situation|exercise"
STATEMENT = re.compile(rf"\\begin\{{({KINDS})\}}(.*?)\\end\{{\1\}}", re.DOTALL)
PROOF = re.compile(r"\\begin\{proof\}(.*?)\\end\{proof\}", re.DOTALL)
LABEL, REFERENCE = re.compile(r"\\label\{([^}]*)\}"), re.compile(r"\\ref\{([^}]*)\}")
ASIDE = re.compile(r"\\begin\{(slogan|reference|history)\}.*?\\end\{\1\}", re.DOTALL)
# Labels and references name chapters, and so would give the class away.
MARKUP = re.compile(r"\\item|\\(?:label|ref|begin|end)\{[^}]*\}")


class Statement(NamedTuple):
    tag: str
    chapter: str
    text: str
    cited: list[str]  # tags


def stacks(files: Sequence[Path]) -> Parts:
    [index] = (file for file in files if file.name == "tags")
    lines = (line for line in index.read_text("utf-8").splitlines() if not line.startswith("#"))
    tags = {label: tag for tag, _, label in (line.partition(",") for line in lines)}
    nodes = sorted(node for file in files if file != index for node in _statements(file, tags))
    texts = [node.text for node in nodes]
    return Parts(
        ids=[node.tag for node in nodes],
        classes=[node.chapter for node in nodes],
        edges=[(node.tag, tag) for node in nodes for tag in node.cited],
        features=bag_of_words(texts, ASCII_WORD, least=5),
        texts=texts,
    )


def _statements(file: Path, tags: Mapping[str, str]) -> Iterator[Statement]:
    chapter, source = file.stem, file.read_text("utf-8")
    found = list(STATEMENT.finditer(source))
    next_starts = [match.start() for match in found[1:]] + [len(source)]
    for match, next_start in zip(found, next_starts, strict=False):
        body = match[2]
        label = LABEL.search(body)
        if label and (tag := tags.get(f"{chapter}-{label[1]}")):
            proofs = PROOF.findall(source, match.end(), next_start)
            names = REFERENCE.findall(" ".join([body, *proofs]))
            cited = (tags.get(f"{chapter}-{name}") or tags.get(name) for name in names)
            text = " ".join(MARKUP.sub(" ", ASIDE.sub(" ", body)).split())
            yield Statement(tag, chapter, text, [*filter(None, cited)])
