"""A batch of graphs with one row per node, for networks that WL colours cannot describe."""

from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.nn.ops.sparse import CSR, SparseMatrix, on_host, row_entries
from fsbench.uploads import uploaded

_MAXIMUM = 2  # the mode in which `embedding_bag` also returns where each maximum lies


class GraphBatch:
    """Several episodes' graphs, whose nodes lie graph after graph. Twice differentiable."""

    def __init__(self, edges: sparse.csr_array, sizes: np.ndarray, device: torch.device) -> None:
        self.edges, self.device = edges, device
        self.sizes = sizes  # [episodes, graphs]
        self.episode_sizes: list[int] = sizes.sum(1).tolist()
        self.starts = _starts(sizes)
        self.graph_of_node = np.arange(sizes.size).repeat(sizes.ravel())
        degrees, counts = np.diff(edges.indptr)[:, None], sizes[..., None]
        arrays = degrees.astype(np.float32), counts, self.starts, self.graph_of_node
        self.degrees, self._counts, self._starts, self._graph_of_node, *parts = uploaded(
            [*arrays, edges.indices, edges.indptr, edges.data], device
        )
        self.adjacency = SparseMatrix(edges, device)
        self.adjacency.parts = self.adjacency.transposed_parts = CSR(*parts)  # it is symmetric

    @classmethod
    def of(cls, graphs: GraphSet, ids: Tensor, device: torch.device) -> tuple[Self, np.ndarray]:
        """The batch of `ids`, [episodes, ...], and its nodes' numbers in the dataset."""
        edges, sizes, nodes = _side_by_side(graphs, ids)
        return cls(edges, sizes, device), nodes

    def modulate(self, h: Tensor, scales: Tensor, shifts: Tensor) -> Tensor:
        """γ ⊙ h + β, with each episode's own γ and β for its nodes."""
        parts = zip(shifts, h.split(self.episode_sizes), scales, strict=True)
        return torch.cat([torch.addcmul(*part) for part in parts])

    def maxima(self, h: Tensor) -> Tensor:
        """[nodes, width] to [episodes, graphs, width]."""
        # With `scatter_reduce`, AS-MAML takes up to 1.2 times as long (benchmarks/workarounds.py).
        nodes = torch.arange(len(h), device=self.device)
        *_, largest = torch.embedding_bag(h.detach(), nodes, self._starts, mode=_MAXIMUM)
        return h.gather(0, largest).unflatten(0, self.sizes.shape)

    def sums(self, h: Tensor) -> Tensor:
        """[nodes, width] to [episodes, graphs, width]."""
        sums = h.new_zeros(self.sizes.size, h.shape[1])
        return sums.index_add_(0, self._graph_of_node, h).unflatten(0, self.sizes.shape)

    def means(self, h: Tensor) -> Tensor:
        return self.sums(h) / self._counts

    def spread(self, rows: Tensor) -> Tensor:
        """[episodes, graphs, width] to [nodes, width]: each node gets its graph's row."""
        return rows.flatten(0, 1).index_select(0, self._graph_of_node)


class EvenBatch(GraphBatch):
    """Each episode ends in a filler, a graph without edges, which gives all episodes one size.

    So each can have weights of its own in one product. No readout includes the fillers.
    """

    @classmethod
    def of(cls, graphs: GraphSet, ids: Tensor, device: torch.device) -> tuple[Self, np.ndarray]:
        edges, sizes, nodes = _side_by_side(graphs, ids)
        edges.resize(len(nodes) + 1, len(nodes) + 1)  # one node without edges, for the fillers
        sizes, is_real = _with_fillers(sizes)
        chosen = np.where(is_real, is_real.cumsum() - 1, len(nodes))
        return cls(_among(edges, chosen), sizes, device), nodes.take(chosen, mode="clip")

    def linear(self, h: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        """h W + b, with each episode's own W and b for its nodes."""
        return torch.baddbmm(biases, h.view(len(weights), -1, h.shape[1]), weights).flatten(0, 1)

    def top_half(self, scores: Tensor) -> tuple[Self, Tensor]:
        """The subgraphs on each graph's ⌈n/2⌉ best nodes, the earlier on a tie, and those nodes."""
        values = on_host(scores.detach())
        order = np.lexsort((-values, self.graph_of_node))
        # Nodes that look alike tie, and rounding, which varies with the batch, must not rank them.
        ranked = values[order]
        tier = (np.abs(np.diff(ranked, prepend=np.inf)) > 1e-7 + 1e-5 * np.abs(ranked)).cumsum()
        order = order[np.lexsort((order, tier))]
        sizes, is_real = _with_fillers((self.sizes[:, :-1] + 1) // 2)
        ranks = np.arange(len(is_real)) - _starts(sizes).repeat(sizes.ravel())
        kept = order[self.starts.repeat(sizes.ravel()) + ranks * is_real]
        batch = type(self)(_among(self.edges, kept), sizes, self.device)
        return batch, uploaded([kept], self.device)[0]

    def readout(self, h: Tensor) -> Tensor:
        """Each graph's maxima and means: [nodes, width] to [episodes, graphs, 2 * width]."""
        return torch.cat([self.maxima(h), self.means(h)], dim=2)[:, :-1]

    def episode_means(self, values: Tensor) -> Tensor:
        """Over each episode's nodes: [nodes, 1] to [episodes]."""
        return self.sums(values)[:, :-1].sum((1, 2)) / self._counts[:, :-1].sum((1, 2))


def _starts(sizes: np.ndarray) -> np.ndarray:
    return sizes.cumsum() - sizes.ravel()


def _side_by_side(graphs: GraphSet, ids: Tensor) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Their edges, their sizes by episode, and their nodes' numbers in the dataset."""
    starts, sizes = graphs.offsets[on_host(ids)], graphs.node_counts[on_host(ids)]
    shifts = (starts - _starts(sizes)).repeat(sizes)
    nodes = np.arange(len(shifts)) + shifts
    rows = graphs.adjacency[nodes]
    parts = rows.data, rows.indices - shifts.repeat(np.diff(rows.indptr)), rows.indptr
    return sparse.csr_array(parts, (len(nodes), len(nodes))), sizes.reshape(len(ids), -1), nodes


def _with_fillers(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sizes with each episode's filler last, and for each node whether it is no filler's."""
    totals = sizes.sum(1, keepdims=True)
    even = totals.max() + 1
    return np.hstack([sizes, even - totals]), (np.arange(even) < totals).ravel()


def _among(edges: sparse.csr_array, nodes: np.ndarray) -> sparse.csr_array:
    """The edges between `nodes`, in their order. Only a node without edges may be repeated."""
    places = np.full(edges.shape[0], -1, edges.indices.dtype)
    places[nodes] = np.arange(len(nodes))
    entries, starts = row_entries(edges, nodes)
    columns = places.take(edges.indices.take(entries))
    inside = np.flatnonzero(columns >= 0)
    parts = edges.data.take(entries[inside]), columns[inside], np.searchsorted(inside, starts)
    return sparse.csr_array(parts, (len(nodes), len(nodes)))


class GraphNorm(nn.Module):
    """Normalises each channel over each graph's nodes (Cai et al., ICML 2021)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean_scale = nn.Parameter(torch.ones(width))
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))

    def forward(self, batch: GraphBatch, h: Tensor) -> Tensor:
        h = h - batch.spread(self.mean_scale * batch.means(h))
        scales = self.weight * (batch.means(h.square()) + 1e-5).rsqrt()
        return torch.addcmul(self.bias, h, batch.spread(scales))
