import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from tests.plain.node.base import Plain, descend, support_labels


class PlainMAML(Plain):
    encodes = "the episode's rows"

    def build(self, graph, training):
        self.classifier = nn.Linear(graph.feature_count, training.way)

    def scores(self, support, query):
        def logits(x, weights):
            for weight, bias in zip(weights[::2], weights[1::2], strict=True):
                x = F.linear(x, weight, bias)
            return x[:, : len(support)]

        x, labels, weights = (
            self.x[support.flatten()],
            support_labels(support),
            [*self.parameters()],
        )
        for _ in range(self.params.inner_steps):
            weights = descend(
                weights, lambda w: F.cross_entropy(logits(x, w), labels), self.params.inner_lr
            )
        return logits(self.x[query], weights)


class PlainMetaGNN(PlainMAML):
    def build(self, graph, training):
        edges = gcn_norm(self.edge_index, num_nodes=len(graph))
        propagation = torch.sparse_coo_tensor(*edges, check_invariants=True).coalesce()
        self.x = propagation @ (propagation @ F.normalize(self.x, p=1))
        self.hidden = nn.Linear(graph.feature_count, self.params.width)
        self.classifier = nn.Linear(self.params.width, training.way)
