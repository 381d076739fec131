"""Counts of small structures in each graph of a dataset."""

import numpy as np
from scipy import sparse

from fsbench.data.graphs import GraphSet
from fsbench.nn.ops.sparse import NON_ZEROS_AT_ONCE, bounded_parts


def graph_sums(graphs: GraphSet, values: np.ndarray) -> np.ndarray:
    """One value per node to their sum in each graph."""
    return np.bincount(graphs.graph_of_node, values, len(graphs))


def triangle_counts(graphs: GraphSet) -> np.ndarray:
    # With each edge pointing to its end of higher degree, a triangle is found once, and the
    # product below never lists the pairs of a hub's neighbours.
    rank = np.argsort(np.argsort(graphs.degrees, kind="stable"))
    edges = graphs.adjacency.tocoo()
    upward = rank[edges.row] < rank[edges.col]
    ends = edges.row[upward], edges.col[upward]
    directed = sparse.csr_array((np.ones(upward.sum()), ends), edges.shape)
    paths = directed @ np.diff(directed.indptr)  # of two edges, from each node
    blocks = (directed[part] for part in bounded_parts(paths, NON_ZEROS_AT_ONCE))
    closed = [((rows @ directed) * rows).sum(1) for rows in blocks]
    return graph_sums(graphs, np.concatenate(closed))


def standardised(statistics: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Columns with mean 0 and deviation 1 over the rows `reference`, unless constant there."""
    mean, deviation = statistics[reference].mean(0), statistics[reference].std(0)
    return (statistics - mean) / np.where(deviation > 1e-9, deviation, 1)
