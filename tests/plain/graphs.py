"""Small graph datasets that hold the awkward cases."""

import numpy as np

from fsbench.data.dataset import Dataset, Split
from fsbench.data.graphs import GraphSet, undirected
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import Setting


def graph_set(*graphs):
    """From pairs of a node count and an edge list. Tags and attributes repeat among the nodes."""
    offsets = np.cumsum([0, *(size for size, _ in graphs)])
    edges = np.concatenate(
        [
            start + np.array(edges, int).reshape(-1, 2)
            for start, (_, edges) in zip(offsets[:-1], graphs, strict=True)
        ]
    )
    rng, nodes = np.random.default_rng(0), offsets[-1]
    attributes = rng.normal(size=(5, 3)).astype("f4")[rng.integers(5, size=nodes)]
    return GraphSet(undirected(*edges.T, nodes), offsets, rng.integers(3, size=nodes), attributes)


def random_graphs(count, largest=9):
    """A single node, three nodes with no edge, and then random graphs, some of them equal."""
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, largest, size=count - 2, endpoint=True)
    drawn = [(size, rng.integers(size, size=(rng.integers(3 * size), 2))) for size in sizes]
    return graph_set((1, []), (3, []), *drawn)


def dense_graphs(graphs):
    """Each graph's adjacency matrix."""
    bounds = zip(graphs.offsets[:-1], graphs.offsets[1:], strict=True)
    return [graphs.adjacency[start:end, start:end].toarray().astype(int) for start, end in bounds]


def plain_colours(graphs, start, rounds):
    """Each round's Weisfeiler-Lehman colours, spelt out as text."""
    neighbours = graphs.adjacency.tolil().rows
    colours = [[str(value) for value in start]]
    for _ in range(rounds):
        old = colours[-1]
        colours.append(
            [
                f"({old[v]}: {' '.join(sorted(old[w] for w in ws))})"
                for v, ws in enumerate(neighbours)
            ]
        )
    return colours


def awkward_problem(shot=2, validation=()):
    """Three-way episodes of meaningless classes, whose graphs may have one node or no edges."""
    split = Split((0, 1, 2, 3), validation, (6, 7, 8))
    dataset = Dataset(random_graphs(72), np.arange(72) % 9, split)
    return Problem(dataset, Setting(way=3, shot=shot, query=2, episodes=3), seed=0)
