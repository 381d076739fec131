"""The text layout of GIN's datasets.

The number of graphs; for each graph a line `nodes label`; for each node a line
`tag degree neighbour... attribute...`, with neighbours numbered from 0 within the graph.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fsbench.data.graphs import GraphSet, undirected
from fsbench.data.readers.common import reading


def read_gin_text(path: Path) -> tuple[GraphSet, np.ndarray]:
    """The graphs and their labels."""
    with reading(path, "GIN text"), path.open(encoding="utf-8-sig") as file:
        number = 0

        def rows() -> Iterator[list[str]]:
            nonlocal number
            for line in file:
                number += 1
                if fields := line.split():
                    yield fields

        try:
            return _parse(rows())
        except StopIteration:
            raise ValueError(f"it ends at line {number}, before its last graph") from None
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None


def _parse(rows: Iterator[list[str]]) -> tuple[GraphSet, np.ndarray]:
    offsets, labels, tags, degrees = [0], [], [], []
    targets: list[int] = []
    attributes: list[list[float]] = []
    (graph_count,) = map(int, next(rows))
    for _ in range(graph_count):
        size, label = map(int, next(rows))
        if size < 1 or label < 0:
            raise ValueError("a graph needs at least one node, and a label from 0 up")
        for _ in range(size):
            tag, stated_degree, *rest = next(rows)
            degree = int(stated_degree)
            neighbours = [int(field) for field in rest[:degree]]
            if len(neighbours) != degree or not all(0 <= node < size for node in neighbours):
                raise ValueError(f"expected {degree} neighbours, each from 0 to {size - 1}")
            tags.append(int(tag))
            degrees.append(degree)
            targets.extend(offsets[-1] + node for node in neighbours)
            attributes.append([float(field) for field in rest[degree:]])
            if len(attributes[-1]) != len(attributes[0]):
                raise ValueError(f"expected {len(attributes[0])} attributes, as on the first node")
        offsets.append(offsets[-1] + size)
        labels.append(label)
    if next(rows, None):
        raise ValueError(f"there is more than the {graph_count} graphs that the first line states")
    sources = np.repeat(np.arange(len(tags)), degrees)
    adjacency = undirected(sources, np.array(targets, np.int64), len(tags))
    graphs = GraphSet(adjacency, np.array(offsets), np.array(tags), np.array(attributes, "f4"))
    return graphs, np.array(labels)
