"""The subgraphs around many nodes, as one graph with no edges between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fsbench.nn.graphs.neighbours import NOBODY
from fsbench.nn.graphs.propagation import power_rows
from fsbench.nn.ops.sparse import entry_rows
from fsbench.protocol.randomness import stream

TABLE_PER_LOOKUP = 16


@dataclass(frozen=True)
class Subgraphs:
    """A node of the graph has one copy in each subgraph that holds it."""

    nodes: np.ndarray  # [copies]: the node that each is a copy of
    owners: np.ndarray  # [copies]: its subgraph, in rising order
    centres: np.ndarray  # [subgraphs]: the copy that each was grown from
    edges: sparse.csr_array  # [copies, copies]: the given matrix's entries within each subgraph

    @classmethod
    def around(
        cls,
        centres: np.ndarray,
        matrix: sparse.csr_array,
        radius: int,
        most: int | None = None,
        seed: int = 0,
    ) -> "Subgraphs":
        """Induced by the nodes within `radius` hops in `matrix`, which must have self-loops.

        A subgraph of more than `most` nodes keeps a sample of that many, and its centre. The sample
        depends on the centre and `seed` alone.
        """
        reach = power_rows(matrix, radius, centres)
        reach.sort_indices()
        nodes, owners = reach.indices, entry_rows(reach)
        is_centre = nodes == centres[owners]
        kept = np.ones(len(nodes), bool)
        if most is not None:
            for large in np.flatnonzero(np.diff(reach.indptr) > most):
                start, end = reach.indptr[large : large + 2]
                order = stream(seed, "subgraph", int(centres[large])).permutation(end - start)
                kept[start:end] = is_centre[start:end] | (order < most)
        nodes, owners = nodes[kept], owners[kept]
        return cls(nodes, owners, np.flatnonzero(is_centre[kept]), induce(matrix, nodes, owners))

    def reading(self, places: np.ndarray, count: int) -> sparse.csr_array:
        """[copies, count]: `edges`, on rows that all copies of a node share, at their `places`."""
        parts = self.edges.data, places.take(self.edges.indices), self.edges.indptr
        return sparse.csr_array(parts, (len(self.nodes), count))

    @property
    def mean_after_propagation(self) -> sparse.csr_array:
        """[subgraphs, copies]: its product with H is each subgraph's mean row of `edges` H."""
        sizes = np.bincount(self.owners)
        shares = np.bincount(self.edges.indices, self.edges.data, len(self.nodes))
        parts = shares / sizes[self.owners], np.arange(len(shares)), np.append(0, sizes.cumsum())
        return sparse.csr_array(parts, (len(sizes), len(shares)))


def selection(nodes: np.ndarray, count: int) -> sparse.csr_array:
    """[len(nodes), count]: its product with a matrix is those rows of it, and zeros for NOBODY."""
    rows = np.flatnonzero(nodes != NOBODY)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, nodes[rows])), (len(nodes), count))


def induce(matrix: sparse.csr_array, nodes: np.ndarray, owners: np.ndarray) -> sparse.csr_array:
    """The entries of `matrix` between copies of `nodes` that have one owner. NOBODY has none."""
    real = np.flatnonzero(nodes != NOBODY)
    rows = matrix[nodes[real]]
    # Each pair of an owner and a node has a key. Nodes without a copy share the number 0.
    distinct, numbers = np.unique(nodes[real]), np.zeros(matrix.shape[1], np.int64)
    numbers[distinct] = np.arange(1, len(distinct) + 1)
    firsts = owners[real] * (len(distinct) + 1)
    wanted = np.repeat(firsts, np.diff(rows.indptr)) + numbers.take(rows.indices)
    copies = _looked_up(firsts + numbers[nodes[real]], real, wanted)
    inside = np.flatnonzero(copies != NOBODY)
    starts = rows.indptr[np.searchsorted(real, np.arange(len(nodes) + 1))]
    parts = rows.data.take(inside), copies.take(inside), np.searchsorted(inside, starts)
    return sparse.csr_array(parts, (len(nodes), len(nodes)))


def _looked_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The value of each wanted key, or NOBODY. A table is much faster than a search, if small."""
    size = max(keys.max(initial=0), wanted.max(initial=0)) + 1
    if size <= TABLE_PER_LOOKUP * len(wanted):
        table = np.full(size, NOBODY, np.int32)
        table[keys] = values
        return table.take(wanted)
    order = np.argsort(keys, kind="stable")
    places = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[places] == wanted, values[places], NOBODY)
