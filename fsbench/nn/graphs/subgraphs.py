"""The subgraphs around many nodes, as one graph with no edges between them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fsbench.nn.graphs.neighbours import NOBODY
from fsbench.nn.graphs.propagation import power_rows
from fsbench.nn.ops.sparse import entry_rows
from fsbench.protocol.randomness import stream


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

    @property
    def mean(self) -> sparse.csr_array:
        """[subgraphs, copies]: its product with the copies' rows is each subgraph's mean row."""
        shares = (1 / np.bincount(self.owners))[self.owners].astype(np.float32)
        return sparse.csr_array((shares, (self.owners, np.arange(len(self.owners)))))


def selection(nodes: np.ndarray, count: int) -> sparse.csr_array:
    """[len(nodes), count]: its product with a matrix is those rows of it, and zeros for NOBODY."""
    rows = np.flatnonzero(nodes != NOBODY)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, nodes[rows])), (len(nodes), count))


def induce(matrix: sparse.csr_array, nodes: np.ndarray, owners: np.ndarray) -> sparse.csr_array:
    """The entries of `matrix` between copies of `nodes` that have one owner. NOBODY has none."""
    real = np.flatnonzero(nodes != NOBODY)
    rows, firsts = matrix[nodes[real]], owners[real] * matrix.shape[1]
    order = np.argsort(firsts + nodes[real], kind="stable")
    keys = (firsts + nodes[real])[order]
    wanted = np.repeat(firsts, np.diff(rows.indptr)) + rows.indices
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    inside = np.flatnonzero(keys[places] == wanted)
    starts = rows.indptr[np.searchsorted(real, np.arange(len(nodes) + 1))]
    parts = rows.data[inside], real[order][places[inside]], np.searchsorted(inside, starts)
    return sparse.csr_array(parts, (len(nodes), len(nodes)))
