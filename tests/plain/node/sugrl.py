import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import SimpleConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from tests.plain.node.base import Plain
from tests.plain.node.tent import scikit_learn_scores


class PlainSUGRL(Plain):
    def build(self, graph, training):
        width = self.params.width
        self.x = F.normalize(self.x, p=1)
        self.edges = gcn_norm(self.edge_index, num_nodes=len(graph))
        self.closed = [sorted([v, *ws]) for v, ws in enumerate(graph.adjacency.tolil().rows)]
        self.hidden = nn.Linear(graph.feature_count, 4 * width)
        self.output = nn.Linear(4 * width, width)
        self.turn = 0

    def embed(self):
        a = self.output(self.hidden(F.dropout(self.x, 0.3, self.training)).relu())
        return a, SimpleConv()(F.dropout(a, 0.2, self.training), *self.edges)

    def loss(self, training):
        a, p = self.embed()
        members = [[row[(self.turn + k) % len(row)] for k in range(5)] for row in self.closed]
        self.turn += 1
        r = a[torch.tensor(members)].mean(1)
        to_p, to_r = (F.pairwise_distance(a, positive, eps=0) for positive in (p, r))
        nodes, loss = len(a), 0
        if size := self.params.batch_size:
            batch = training.rng.choice(nodes, size, replace=False)
            a, to_p, to_r = a[batch], to_p[batch], to_r[batch]
        for _ in range(4):
            to_other = F.pairwise_distance(a, a[training.rng.permutation(len(a))], eps=0)
            for near in to_p, to_r:
                loss += 10 * F.margin_ranking_loss(to_other, near, torch.ones(len(a)), margin=0.8)
            loss += (to_other - to_p.detach() - 1).clamp(min=0).sum() / 4 * nodes / len(a)
        return loss

    def scores(self, support, query):
        z = F.normalize(self.embed()[1]).double()
        return scikit_learn_scores(z[support], z[query], c=1.0).float()
