"""The graph isomorphism network of Xu et al., ICLR 2019, on colours in place of nodes.

Nodes of one Weisfeiler-Lehman colour in round l have the same state in layer l. So a layer
computes one row for each colour in the batch, and gives exactly what one row per node would.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.nn.graphs.colours import (
    Features,
    colour_counts,
    initial_colours,
    number_rows,
    one_hot,
    refined_colours,
)
from fsbench.nn.ops.fused import aggregate, normalised_relu
from fsbench.nn.ops.sparse import SparseMatrix, distinct, entry_rows, to_device

ROUNDS = 4
WIDTH = 128
EMBEDDING_WIDTH = ROUNDS * WIDTH
NODES_PER_CHUNK = 20_000


class Round(NamedTuple):
    """The colours of one round, and how they arise from those of the round before."""

    own: np.ndarray  # [colours]: the earlier colour of such a node
    neighbours: sparse.csr_array  # [colours, earlier colours]: how many such a node adjoins
    counts: sparse.csr_array  # [graphs, colours]


class GINLayer(nn.Module):
    """h_v ← ReLU(BN(W₂ ReLU(BN(W₁ ((1 + ε) h_v + Σ_{w ~ v} h_w))))).

    The linear maps have no bias, which the normalisation would cancel.
    """

    def __init__(self, input_width: int, learn_epsilon: bool) -> None:
        super().__init__()
        self.epsilon = nn.Parameter(torch.zeros(1), requires_grad=learn_epsilon)
        self.first, self.first_norm = nn.Linear(input_width, WIDTH, False), nn.BatchNorm1d(WIDTH)
        self.second, self.second_norm = nn.Linear(WIDTH, WIDTH, False), nn.BatchNorm1d(WIDTH)

    def forward(self, h: Tensor, own: Tensor, neighbours: SparseMatrix, copies: Tensor) -> Tensor:
        # W₁ comes before the sum, since the earlier round has fewer colours.
        h = aggregate(self.first(h), own, neighbours, self.epsilon)
        h = normalised_relu(self.first_norm, h, copies)
        return normalised_relu(self.second_norm, self.second(h), copies)


class GIN(nn.Module):
    """Embeds the graphs of one dataset, given their ids, as the sums of each layer's states."""

    inputs: Tensor  # [initial colours, input width]

    def __init__(self, graphs: GraphSet, features: Features, learn_epsilon: bool = True) -> None:
        super().__init__()
        inputs = torch.from_numpy(initial_colours(graphs, features)[1])
        colours = refined_colours(graphs, features, ROUNDS)
        self.node_counts = graphs.node_counts
        self.initial_counts = colour_counts(graphs, colours[0])
        self.rounds = [_round(graphs, *colours[index : index + 2]) for index in range(ROUNDS)]
        # [graphs]: graphs of one form have the same embedding, whatever the weights
        self.forms = torch.from_numpy(number_rows(self.rounds[-1].counts))
        self.register_buffer("inputs", inputs, persistent=False)
        self.widths = [inputs.shape[1], *[WIDTH] * ROUNDS]
        self.layers = nn.ModuleList(GINLayer(width, learn_epsilon) for width in self.widths[:-1])

    def forward(self, ids: Tensor) -> Tensor:
        """Any shape of ids to [..., EMBEDDING_WIDTH]. In training they are one batch."""
        return torch.cat(self.readouts(ids)[1:], dim=-1)

    def readouts(self, ids: Tensor) -> list[Tensor]:
        """g^l = Σ_v h_v^l, [..., widths[l]], for the input and for each layer."""
        graphs, places = distinct(ids)
        repeats = np.bincount(places.ravel())
        chunks = [self._read(graphs[chunk], repeats[chunk]) for chunk in self._chunks(graphs)]
        [rows] = to_device(self.inputs.device, places.ravel())
        return [
            torch.cat(layer).index_select(0, rows).unflatten(0, ids.shape)
            for layer in zip(*chunks, strict=True)
        ]

    def _chunks(self, graphs: np.ndarray) -> list[np.ndarray]:
        """Graphs are independent outside training, so that memory can be bounded."""
        positions = np.arange(len(graphs))
        if self.training:
            return [positions]
        chunk = self.node_counts[graphs].cumsum() // NODES_PER_CHUNK
        return np.split(positions, np.flatnonzero(np.diff(chunk)) + 1)

    def _read(self, graphs: np.ndarray, repeats: np.ndarray) -> Iterator[Tensor]:
        present, counts = _compacted(self.initial_counts[graphs])
        needed = [present, counts]
        for whole in self.rounds:
            places, earlier = _places(present, whole.neighbours.shape[1]), len(present)
            present, counts = _compacted(whole.counts[graphs])
            neighbours = _renumbered(whole.neighbours[present], places, earlier)
            copies = np.bincount(counts.indices, counts.data * repeats[entry_rows(counts)])
            needed += [places[whole.own[present]], neighbours, copies.astype(np.float32), counts]

        on_device = iter(to_device(self.inputs.device, *needed))
        h = self.inputs[next(on_device)]
        yield next(on_device) @ h
        for layer in self.layers:
            own, adjoining, weights, sums = islice(on_device, 4)
            h = layer(h, own, adjoining, weights.to(h))
            yield sums @ h


def _round(graphs: GraphSet, earlier: np.ndarray, colours: np.ndarray) -> Round:
    _, nodes = np.unique(colours, return_index=True)  # one of each colour
    neighbours = graphs.adjacency[nodes] @ one_hot(earlier)
    return Round(earlier[nodes], neighbours, colour_counts(graphs, colours))


def _compacted(matrix: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The columns in use, and the matrix on them."""
    kept = np.flatnonzero(np.bincount(matrix.indices))
    return kept, _renumbered(matrix, _places(kept, matrix.shape[1]), len(kept))


def _places(kept: np.ndarray, size: int) -> np.ndarray:
    """Where each of `size` numbers stands in `kept`, if it does."""
    places = np.empty(size, np.int32)
    places[kept] = np.arange(len(kept))
    return places


def _renumbered(matrix: sparse.csr_array, places: np.ndarray, columns: int) -> sparse.csr_array:
    parts = matrix.data, places[matrix.indices], matrix.indptr
    return sparse.csr_array(parts, (matrix.shape[0], columns))
