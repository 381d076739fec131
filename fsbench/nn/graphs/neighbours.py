"""Each node's most similar nodes, by features or by random walks.

Similarities are computed for a block of nodes at a time, and only each node's largest are kept. A
result is [nodes, count], most similar first. It never holds the node itself, and ends in NOBODY
where fewer than `count` others have a positive similarity.
"""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fsbench.data.cache import cached
from fsbench.data.graphs import Graph
from fsbench.hashing import digest
from fsbench.nn.ops.sparse import SparseMatrix, entry_rows, unit_rows, with_values

NOBODY = -1
NODES_PER_BLOCK = 128
TOLERANCE = 1e-5
MOST_SHARED = 0.1  # products per pair of nodes, beyond which comparing all pairs is faster
TOPK_HEAP_RATIO = 64  # torch changes its algorithm for rows shorter than so many times k

Candidates = tuple[Tensor, Tensor]  # similarities and node ids, both [block, candidates]


def nearest_by_features(graph: Graph, count: int) -> np.ndarray:
    """By the cosine of the features."""
    x = unit_rows(graph.features, norm=2)
    unit, by_feature, everyone = SparseMatrix(x, torch.device("cpu")), x.T.tocsr(), len(graph)

    def to_all(block: np.ndarray) -> Candidates:
        products = unit @ torch.from_numpy(x[block].T.toarray())
        return products.T, torch.arange(everyone).expand(len(block), -1)

    def to_those_that_share_a_feature(block: np.ndarray) -> Candidates:
        # `topk` then meets what it would in `to_all`, but for zeros, and so breaks ties alike.
        products = (x[block] @ by_feature).tocsc()
        first = torch.from_numpy(products[:, :count].toarray())
        later, ids = _padded(products[:, count:].tocsr(), TOPK_HEAP_RATIO * count)
        first_ids = torch.arange(count).expand(len(block), -1)
        return torch.cat([first, later], 1), torch.cat([first_ids, ids + count], 1)

    shared = abs(x.sign()) @ np.diff(by_feature.indptr).astype(float)  # products that each needs
    is_sparse = everyone >= TOPK_HEAP_RATIO * count and shared.mean() < MOST_SHARED * everyone
    if is_sparse and x.data.min(initial=0) >= 0:
        # Rows of like length come together, so that little is padding.
        return _nearest(graph, "cosine", to_those_that_share_a_feature, count, shared.argsort())
    return _nearest(graph, "cosine", to_all, count, np.arange(everyone))


def nearest_by_walks(graph: Graph, weights: np.ndarray, power: float, count: int) -> np.ndarray:
    """By Σ_k weights[k] P^k[v, u] / degree(u)^power, where P is one step of a random walk.

    Walks from v are not followed beyond u once all that they could still add is below TOLERANCE ·
    degree(u). So a node's cost does not grow with the graph, and each step lowers its sum for any
    node w by less than TOLERANCE · degree(w).
    """
    step, degrees = unit_rows(graph.adjacency, norm=1), graph.degrees.clip(min=1).astype(np.float32)
    remaining = weights[::-1].cumsum()[::-1]

    def visits(block: np.ndarray) -> Candidates:
        walks = [sparse.eye_array(len(graph), dtype=np.float32, format="csr")[block]]
        for weight in remaining[1:].tolist():
            last = walks[-1]
            kept = np.flatnonzero(last.data >= TOLERANCE / weight * degrees[last.indices])
            parts = last.data[kept], last.indices[kept], np.searchsorted(kept, last.indptr)
            walks.append(sparse.csr_array(parts, last.shape) @ step)
        # One product adds all terms, where a running sum would copy itself at every step.
        adding = sparse.kron(weights[None].astype(np.float32), sparse.eye_array(len(block)), "csr")
        total = adding @ sparse.vstack(walks, "csr")
        return _padded(with_values(total, total.data / degrees[total.indices] ** power))

    name = f"walks-{digest(weights, power, TOLERANCE)}"
    return _nearest(graph, name, visits, count, np.arange(len(graph)))


def _padded(rows: sparse.csr_array, least: int = 1) -> Candidates:
    """Each row's non-zeros and their columns, moved to the left and filled up with zeros."""
    places = np.arange(rows.nnz) - rows.indptr[entry_rows(rows)]
    shape = rows.shape[0], max(np.diff(rows.indptr).max(), least)
    values, columns = (
        torch.from_numpy(sparse.csr_array((part, places, rows.indptr), shape).toarray())
        for part in (rows.data, rows.indices)
    )
    return values, columns


def _nearest(
    graph: Graph,
    name: str,
    candidates: Callable[[np.ndarray], Candidates],
    count: int,
    order: np.ndarray,
) -> np.ndarray:
    def search() -> list[np.ndarray]:
        nearest = np.full((len(graph), count), NOBODY)
        for start in range(0, len(graph), NODES_PER_BLOCK):
            block = order[start : start + NODES_PER_BLOCK]
            similarities, nodes = candidates(block)
            similarities[nodes == torch.from_numpy(block)[:, None]] = 0
            largest, places = similarities.topk(min(count, nodes.shape[1]))
            found = nodes.gather(1, places).where(largest > 0, NOBODY)
            nearest[block, : found.shape[1]] = found.numpy()
        return [nearest]

    return cached(graph, f"nearest-{count}-{name}", search)[0]
