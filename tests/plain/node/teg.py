import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GCNConv
from torch_geometric.utils import scatter

from fsbench.nn.graphs.anchors import structural_features
from tests.plain.node.base import Plain, distance_scores


class PlainEGNNLayer(nn.Module):
    def __init__(self, params, last):
        super().__init__()
        self.params = params
        read = 16 if params.equivariant else 16 + params.width
        self.pair = nn.Linear(2 * read + 1, 64)
        self.phi_m = nn.Sequential(nn.SiLU(), nn.Linear(64, 64), nn.SiLU())
        self.phi_x = nn.Sequential(
            nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, 1, bias=False)
        )
        nn.init.xavier_uniform_(self.phi_x[-1].weight, gain=0.001)
        self.phi_h = (
            None if last else nn.Sequential(nn.Linear(80, 64), nn.SiLU(), nn.Linear(64, 16))
        )

    def forward(self, x, h, edge_index, crossing):
        i, j = edge_index
        read = h if self.params.equivariant else torch.cat([h, x], 1)
        difference = x[i] - x[j]
        distance = difference.pow(2).sum(1, keepdim=True)
        m = self.phi_m(self.pair(torch.cat([read[i], read[j], distance], 1)))
        x = x + scatter(difference * self.phi_x(m), i, reduce="mean")
        if self.phi_h is not None:
            update = self.phi_h(torch.cat([h, scatter(m[crossing], i[crossing])], 1))
            h = h + update if self.params.residual else update
        return x, h


class PlainTEG(Plain):
    def build(self, graph, training):
        params = self.params
        self.h = torch.tensor(structural_features(graph.adjacency, params.anchors, training.rng))
        self.graph_embedder = nn.ModuleList(
            [GCNConv(graph.feature_count, params.width, cached=True)]
        )
        self.norm = nn.LayerNorm(params.width) if params.normalize == "layer" else nn.Identity()
        self.task_embedder = nn.ModuleList(PlainEGNNLayer(params, last) for last in (False, True))

    def both_scores(self, support, query):
        dropped = F.dropout(self.x, self.params.dropout, self.training)
        nodes = torch.cat([support.flatten(), query])
        embedded = self.graph_embedder[0](dropped, self.edge_index)[nodes]
        is_support = torch.arange(len(nodes)) < support.numel()

        x, h = self.norm(embedded), self.h[nodes]
        if self.params.normalize == "center":
            x = x - x[is_support].mean(0)
            x = x / x.norm(dim=1, keepdim=True) * self.params.width**0.5
        crossing = is_support[:, None] != is_support[None]
        complete = ~torch.eye(len(nodes), dtype=torch.bool)
        joined = complete if self.params.task_graph == "complete" else crossing
        for layer in self.task_embedder:
            x, h = layer(x, h, joined.nonzero().T, crossing[joined])
        return [
            distance_scores(z[is_support].view(*support.shape, -1).mean(1), z[~is_support])
            for z in (x, embedded)
        ]

    def scores(self, support, query):
        return self.both_scores(support, query)[0]

    def episode_loss(self, support, query, answers):
        task, graph = (F.cross_entropy(s, answers) for s in self.both_scores(support, query))
        return self.params.gamma * task + (1 - self.params.gamma) * graph
