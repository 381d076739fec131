from functools import cache

import torch.nn.functional as F
from torch import nn
from torch.func import functional_call
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv
from torch_geometric.utils import k_hop_subgraph

from tests.plain.node.base import Plain, descend, distance_scores, support_labels


class PlainGMeta(Plain):
    """It keeps large subgraphs whole."""

    encodes = "the episode's subgraphs"

    def build(self, graph, training):
        width, radius = self.params.width, self.params.radius
        training.rng.integers(2**62)  # the fast version's draw, so that both meet the same episodes
        self.convolutions = nn.ModuleList(
            GCNConv(width if depth else graph.feature_count, width) for depth in range(radius)
        )
        self.projection = nn.Linear(width, training.way)
        self.subgraph = cache(
            lambda node: k_hop_subgraph(node, radius, self.edge_index, True, len(graph))
        )

    def batch(self, centres):
        graphs = [
            Data(x=self.x[nodes], edge_index=edge_index, centre_index=centre)
            for nodes, edge_index, centre, _ in map(self.subgraph, centres.flatten().tolist())
        ]
        return Batch.from_data_list(graphs)

    def forward(self, batch):
        h = batch.x
        for convolution in self.convolutions:
            h = convolution(h, batch.edge_index).relu()
        return self.projection(h[batch.centre_index])

    def scores(self, support, query):
        names, weights = zip(*self.named_parameters(), strict=True)
        supports = self.batch(support)

        def embed(batch, weights):
            return functional_call(self, dict(zip(names, weights, strict=True)), (batch,))

        def prototypes(z):
            return z.view(*support.shape, -1).mean(1)

        def support_loss(weights):
            z = embed(supports, weights)
            return F.cross_entropy(distance_scores(prototypes(z), z), support_labels(support))

        for _ in range(self.params.inner_steps):
            older, weights = weights, descend(weights, support_loss, self.params.inner_lr)
        queries = embed(self.batch(query), weights)
        return distance_scores(prototypes(embed(supports, older)), queries)
