"""What the recipes share: from named nodes to a dataset, which is built once."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pooch
from scipy import sparse

from fsbench.data.cache import cached
from fsbench.data.dataset import UNLABELLED, Dataset, Split
from fsbench.data.graphs import Graph
from fsbench.data.readers.common import reading
from fsbench.hashing import digest

VERSION = 1  # of the recipes, which names their cache
SMALLEST_CLASS = 15


class Parts(NamedTuple):
    ids: list[str]
    classes: list[str]  # each node's, by name
    edges: list[tuple[str, str]]  # of ids. One that leads to no node is dropped.
    features: sparse.csr_array
    texts: list[str] | None = None


Recipe = Callable[[Sequence[Path]], Parts]


def built_once(recipe: Recipe, *files: Path) -> Dataset:
    def build() -> list[np.ndarray]:
        with reading(files[0].parent, "the dataset's sources"):
            return _packed(recipe(files))

    key = digest(VERSION, [(file.name, pooch.file_hash(file)) for file in files])
    names, edges, *features = cached(key, "dataset", build)
    ids, classes, texts, width = json.loads(names.tobytes())
    x = sparse.csr_array(tuple(features), (len(ids), width))
    graph = Graph.from_edges(edges[:, 0], edges[:, 1], x)

    kept = sorted(name for name, size in Counter(classes).items() if size >= SMALLEST_CLASS)
    label_of = {name: label for label, name in enumerate(kept)}
    labels = np.array([label_of.get(name, UNLABELLED) for name in classes])
    return Dataset(graph, labels, _split(len(kept)), (*kept,), np.array(ids, object), texts)


def _split(classes: int) -> Split:
    """Of every 11 classes by name, 6 are for training, 2 for validation and 3 for testing."""
    place = np.arange(classes) % 11
    train, validation, test = map(np.flatnonzero, (place < 6, np.isin(place, (6, 7)), place > 7))
    return Split.of(train, validation, test)


def _packed(parts: Parts) -> list[np.ndarray]:
    position, x = {name: index for index, name in enumerate(parts.ids)}, parts.features
    edges = [(position[source], position[to]) for source, to in parts.edges if to in position]
    names = json.dumps([parts.ids, parts.classes, parts.texts, x.shape[1]]).encode()
    pairs = np.array(edges, np.int32).reshape(-1, 2)
    return [np.frombuffer(names, np.uint8), pairs, x.data, x.indices, x.indptr]
