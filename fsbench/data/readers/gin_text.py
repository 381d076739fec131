"""The text layout of GIN's datasets.

The number of graphs; for each graph a line `nodes label`; for each node a line
`tag degree neighbour... attribute...`, with neighbours numbered from 0 within the graph.
"""

from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fsbench.data.graphs import GraphSet
from fsbench.data.limits import check_limits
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
    offsets, labels = [0], []
    tags, degrees, targets, attributes = array("q"), array("q"), array("q"), array("f")
    width = None
    (graph_count,) = map(int, next(rows))
    check_limits(nodes=graph_count)
    for _ in range(graph_count):
        size, label = map(int, next(rows))
        check_limits(nodes=offsets[-1] + size)
        if size < 1:
            raise ValueError("a graph needs at least one node")
        for _ in range(size):
            tag, stated_degree, *rest = next(rows)
            degree = int(stated_degree)
            neighbours = [int(field) for field in rest[:degree]]
            if len(neighbours) != degree or not all(0 <= node < size for node in neighbours):
                raise ValueError(f"expected {degree} neighbours, each from 0 to {size - 1}")
            if width is None:
                width = len(rest) - degree
            if len(rest) - degree != width:
                raise ValueError(f"expected {width} attributes, as on the first node")
            tags.append(int(tag))
            degrees.append(degree)
            targets.extend(offsets[-1] + node for node in neighbours)
            attributes.extend(map(float, rest[degree:]))
        offsets.append(offsets[-1] + size)
        labels.append(label)
    if next(rows, None) or not labels:
        raise ValueError(f"it does not hold the {graph_count} graphs that its first line states")
    graphs = GraphSet.from_edges(
        np.repeat(np.arange(len(tags)), degrees),
        np.array(targets),
        np.array(offsets),
        np.array(tags),
        np.array(attributes).reshape(len(tags), width or 0),
    )
    return graphs, np.array(labels)
