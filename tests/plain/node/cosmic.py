import math
from itertools import cycle

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GCNConv
from torch_geometric.utils import subgraph

from fsbench.methods.node.cosmic import draw_partners, subgraph_members
from tests.plain.node.base import Plain, support_labels
from tests.plain.node.tent import scikit_learn_scores


class PlainCOSMIC(Plain):
    encodes = "one subgraph at a time"

    def build(self, graph, training):
        # Rounding orders nodes of equal PageRank, so the search is shared, and tested on its own.
        members = torch.from_numpy(subgraph_members(graph, self.params.subgraph_size))
        self.members = [row[row >= 0] for row in members]
        self.encoder = GCNConv(graph.feature_count, self.params.width)
        self.activation = nn.PReLU(self.params.width)

    def subgraph(self, node):
        nodes = self.members[node]
        edges, _ = subgraph(nodes, self.edge_index, relabel_nodes=True, num_nodes=len(self.x))
        return self.x[nodes], edges

    def views(self, x, edges):
        h = F.normalize(self.activation(self.encoder(x, edges)))
        return torch.stack([h[0], h.mean(0)])

    def loss(self, training):
        support, partners = training.episodes().episodes.support[0], draw_partners(training)
        subgraphs = [self.subgraph(node) for node in support.flatten()]
        for partner, (own, _) in zip(partners.ravel(), cycle(subgraphs[:])):
            other, edges = self.subgraph(partner)
            rows = max(len(own), len(other))
            own, other = (F.pad(x, (0, 0, 0, rows - len(x))) for x in (own, other))
            lam = training.rng.beta(10 / (1 + math.e), 1, self.params.subgraph_size)
            lam = torch.tensor(lam[:rows, None]).float()
            subgraphs.append((lam * own + (1 - lam) * other, edges))
        labels = torch.cat([support_labels(support), len(support) + support_labels(partners)])
        u = torch.cat([self.views(*one) for one in subgraphs])
        return supervised_contrast(u, labels.repeat_interleave(2))

    def scores(self, support, query):
        nodes = torch.cat([support.flatten(), query])
        z = torch.stack([self.views(*self.subgraph(node))[0] for node in nodes]).double()
        supports = z[: support.numel()].unflatten(0, support.shape)
        return scikit_learn_scores(supports, z[support.numel() :], c=1.0).float()


def supervised_contrast(u, labels):
    losses = []
    for i in range(len(u)):
        others = torch.arange(len(u)) != i
        e = (u[others] @ u[i] / 0.07).exp()
        losses.append(-(e[labels[others] == labels[i]] / e.sum()).log().mean())
    return torch.stack(losses).mean()
