"""Small graph datasets that hold the awkward cases."""

import numpy as np

from fsbench.data.dataset import Dataset, Split
from fsbench.data.graphs import GraphSet, undirected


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


def labelled(graphs):
    """Nine classes that mean nothing: four to train on, two to validate on and three to test on."""
    return Dataset(graphs, np.arange(len(graphs)) % 9, Split((0, 1, 2, 3), (4, 5), (6, 7, 8)))
