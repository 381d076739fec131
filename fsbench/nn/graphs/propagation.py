"""The matrices that graph convolutions propagate with, and the parts of them that a node needs."""

import numpy as np
from scipy import sparse

from fsbench.nn.ops.sparse import entry_rows, row_entries, unit_rows, with_values


def with_self_loops(adjacency: sparse.csr_array) -> sparse.csr_array:
    return adjacency + sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")


def symmetric(adjacency: sparse.csr_array) -> sparse.csr_array:
    """A_sym = D^(−1/2) (A + I) D^(−1/2)."""
    return scaled_by_degrees(with_self_loops(adjacency))


def scaled_by_degrees(looped: sparse.csr_array) -> sparse.csr_array:
    """D^(−1/2) B D^(−1/2), for a 0/1 matrix B that has its self-loops already."""
    scale = np.diff(looped.indptr) ** -0.5
    return with_values(looped, scale[entry_rows(looped)] * scale[looped.indices])


def row_normalized(adjacency: sparse.csr_array) -> sparse.csr_array:
    """A_row = D^(−1) (A + I)."""
    return unit_rows(with_self_loops(adjacency), norm=1)


def power_rows(matrix: sparse.csr_array, hops: int, nodes: np.ndarray) -> sparse.csr_array:
    """The rows of matrix^hops for `nodes`."""
    ones = np.ones(len(nodes), np.float32)
    rows = sparse.csr_array((ones, nodes, np.arange(len(nodes) + 1)), (len(nodes), matrix.shape[1]))
    for _ in range(hops):
        rows = rows @ matrix
    return rows


def receptive_field(
    propagation: sparse.csr_array, hops: int, nodes: np.ndarray
) -> tuple[np.ndarray, list[sparse.csr_array]]:
    """The nodes within `hops` of `nodes`, in rising order, and a block of `propagation` per layer.

    The first block's columns are those nodes, each block's rows are the next one's columns, and
    the last block's rows are `nodes`.
    """
    blocks: list[sparse.csr_array] = []
    for _ in range(hops):
        entries, starts = row_entries(propagation, nodes)
        columns = propagation.indices.take(entries)
        reached = np.zeros(propagation.shape[1], bool)
        reached[columns] = True
        nodes = np.flatnonzero(reached)
        places = np.empty(len(reached), columns.dtype)
        places[nodes] = np.arange(len(nodes))
        parts = propagation.data.take(entries), places.take(columns), starts
        blocks.insert(0, sparse.csr_array(parts, (len(starts) - 1, len(nodes))))
    return nodes, blocks
