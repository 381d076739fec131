"""Structural features: how near each node is to a few anchor nodes."""

from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from fsbench.data.graphs import undirected

ANCHORS = 16
Anchors = Literal["virtual", "real"]


def structural_features(
    adjacency: sparse.csr_array, kind: Anchors, rng: np.random.Generator
) -> np.ndarray:
    """1 / (distance to the anchor + 1), or 0 where no path leads there. [nodes, ANCHORS]."""
    nodes = adjacency.shape[0]
    if kind == "virtual":
        adjacency, anchors = with_virtual_anchors(adjacency, rng), nodes + np.arange(ANCHORS)
    else:
        anchors = rng.choice(nodes, ANCHORS, replace=nodes < ANCHORS)
    distances = shortest_path(adjacency, method="D", unweighted=True, indices=anchors)
    return np.ascontiguousarray(1 / (distances[:, :nodes].T + 1), np.float32)


def with_virtual_anchors(adjacency: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """The graph with new last nodes, the first joined to half the others, the next to a quarter…"""
    nodes, edges = adjacency.shape[0], adjacency.tocoo()
    sizes = [max(1, nodes // 2 ** (anchor + 1)) for anchor in range(ANCHORS)]
    sources = np.concatenate([edges.row, np.repeat(nodes + np.arange(ANCHORS), sizes)])
    targets = np.concatenate([edges.col, *(rng.choice(nodes, n, replace=False) for n in sizes)])
    return undirected(sources, targets, nodes + ANCHORS)
