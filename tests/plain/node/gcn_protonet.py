import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GCNConv

from fsbench.methods.node.naq import most_similar
from tests.plain.node.base import Plain, distance_scores
from tests.plain.node.tent import scikit_learn_scores


class PlainGCNProtoNet(Plain):
    def build(self, graph, training):
        width = self.params.width
        sizes = (graph.feature_count, 2 * width), (2 * width, width)
        self.encoder = nn.ModuleList(GCNConv(*size, cached=True) for size in sizes)

    def embed(self):
        hidden = self.encoder[0](self.x, self.edge_index).relu()
        return self.encoder[1](hidden, self.edge_index).relu()

    def scores(self, support, query):
        z = self.embed()
        return distance_scores(z[support].mean(1), z[query])


class PlainNaQ(PlainGCNProtoNet):
    def build(self, graph, training):
        super().build(graph, training)
        # Rounding orders equally similar nodes, so the search is shared, and tested on its own.
        similar = most_similar(graph, self.params.similarity, self.params.train_query)
        self.queries = [row[row >= 0] for row in similar]

    def loss(self, training):
        candidates = [node for node, queries in enumerate(self.queries) if len(queries)]
        support = training.rng.choice(candidates, training.way, replace=False)
        query = np.concatenate([self.queries[node] for node in support])
        answers = [label for label, node in enumerate(support) for _ in self.queries[node]]
        z = self.embed()
        return F.cross_entropy(distance_scores(z[support], z[query]), torch.tensor(answers))

    def scores(self, support, query):
        z = self.embed().double()
        return scikit_learn_scores(z[support], z[query], c=1e4).float()
