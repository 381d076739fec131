"""A graph convolutional network that computes only what the wanted nodes depend on."""

from collections.abc import Sequence
from itertools import pairwise

import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from fsbench.nn.encoders.affine import Affine, Init
from fsbench.nn.graphs.propagation import receptive_field
from fsbench.nn.ops.sparse import distinct, sparse_dropout, to_device


class GCN(nn.Module):
    """H ← M H W + b for each of `widths`, from H = X, with ReLU and dropout between layers.

    Outputs and gradients are those of a pass over the whole graph.
    """

    def __init__(
        self,
        propagation: sparse.csr_array,
        features: sparse.csr_array,
        widths: Sequence[int],
        init: Init,
        *,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.propagation, self.features = propagation, features
        self.input_dropout, self.dropout = input_dropout, dropout
        sizes = pairwise([features.shape[1], *widths])
        self.layers = nn.ModuleList(Affine(inputs, outputs, init) for inputs, outputs in sizes)

    def forward(self, nodes: Tensor) -> Tensor:
        """Node ids, [...], to their embeddings, [..., width]."""
        wanted, places = distinct(nodes)
        sources, blocks = receptive_field(self.propagation, len(self.layers), wanted)
        x = self.features[sources]
        if self.training and self.input_dropout:
            x = sparse_dropout(x, self.input_dropout)
        rows, x, first, *later = to_device(next(self.parameters()).device, places, x, *blocks)
        h = self.layers[0](x, first)
        for depth, block in enumerate(later, start=1):
            h = self.layers[depth](F.dropout(h.relu(), self.dropout, self.training), block)
        return F.embedding(rows, h)
