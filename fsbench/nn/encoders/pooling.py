"""A batch of graphs with one row per node, for networks that WL colours cannot describe."""

from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.nn.ops.sparse import CSR, SparseMatrix, on_host
from fsbench.uploads import uploaded

_MAXIMUM = 2  # the mode in which `embedding_bag` also returns where each maximum lies


class GraphBatch:
    """Several episodes' graphs, whose nodes lie graph after graph. Twice differentiable."""

    def __init__(self, edges: sparse.csr_array, sizes: np.ndarray, device: torch.device) -> None:
        self.edges, self.device = edges, device
        self.sizes = sizes  # [episodes, graphs]
        self.episode_sizes: list[int] = sizes.sum(1).tolist()
        self.starts = sizes.cumsum() - sizes.ravel()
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
        starts, sizes = graphs.offsets[on_host(ids)], graphs.node_counts[on_host(ids)]
        shifts = (starts - (sizes.cumsum() - sizes)).repeat(sizes)
        nodes = np.arange(len(shifts)) + shifts
        rows = graphs.adjacency[nodes]
        parts = rows.data, rows.indices - shifts.repeat(np.diff(rows.indptr)), rows.indptr
        edges = sparse.csr_array(parts, (len(nodes), len(nodes)))
        return cls(edges, sizes.reshape(len(ids), -1), device), nodes

    def linear(self, h: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
        """h W + b, with each episode's own W and b for its nodes."""
        parts = zip(biases, h.split(self.episode_sizes), weights, strict=True)
        return torch.cat([torch.addmm(*part) for part in parts])

    def modulate(self, h: Tensor, scales: Tensor, shifts: Tensor) -> Tensor:
        """γ ⊙ h + β, with each episode's own γ and β for its nodes."""
        parts = zip(shifts, h.split(self.episode_sizes), scales, strict=True)
        return torch.cat([torch.addcmul(*part) for part in parts])

    def top_half(self, scores: Tensor) -> tuple["GraphBatch", Tensor]:
        """The subgraphs on each graph's ⌈n/2⌉ best nodes, the earlier on a tie, and those nodes."""
        values = on_host(scores.detach())
        order = np.lexsort((-values, self.graph_of_node))
        # Nodes that look alike tie, and rounding, which varies with the batch, must not rank them.
        ranked = values[order]
        tier = (np.abs(np.diff(ranked, prepend=np.inf)) > 1e-7 + 1e-5 * np.abs(ranked)).cumsum()
        order = order[np.lexsort((order, tier))]
        sizes = (self.sizes + 1) // 2
        kept = order[np.arange(len(order)) < (self.starts + sizes.ravel())[self.graph_of_node]]
        batch = GraphBatch(self.edges[kept][:, kept], sizes, self.device)
        return batch, uploaded([kept], self.device)[0]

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
