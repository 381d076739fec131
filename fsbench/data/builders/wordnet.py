"""Open English WordNet: a concept's semantic field, from its definition and its relations."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from fsbench.data.builders.common import Parts
from fsbench.data.features import ASCII_WORD, bag_of_words


def wordnet(files: Sequence[Path]) -> Parts:
    fields, texts, edges = {}, {}, []
    for file in files:
        for synset, lists in _synsets(file):
            fields[synset] = file.stem
            texts[synset] = f"{', '.join(lists['members'])}: {lists['definition'][0]}"
            edges += [(synset, item) for items in lists.values() for item in items]
    ids = sorted(fields)
    ordered = [texts[synset] for synset in ids]
    features = bag_of_words(ordered, ASCII_WORD, least=10)
    return Parts(ids, [fields[synset] for synset in ids], edges, features, ordered)


def _synsets(file: Path) -> Iterator[tuple[str, dict[str, list[str]]]]:
    """Each one's id, and its lists by name.

    Reading events is several times as fast as loading, and leaves every value as text.
    """
    depth, synset, key = 0, "", ""
    lists: dict[str, list[str]] = {}
    for event in yaml.parse(file.read_bytes(), yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            if depth == 1:
                synset, lists = event.value, {}
            elif depth == 2:
                key = event.value
            elif depth == 3:
                lists.setdefault(key, []).append(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
            if depth == 1:
                yield synset, lists
