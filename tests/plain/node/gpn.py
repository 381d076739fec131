import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GCNConv
from torch_geometric.utils import degree

from tests.plain.node.base import Plain, distance_scores


class PlainGPN(Plain):
    def build(self, graph, training):
        width = self.params.width
        sizes = (graph.feature_count, 2 * width), (2 * width, width)
        self.encoder, self.scorer = (
            nn.ModuleList(GCNConv(*size, cached=True) for size in sizes) for _ in range(2)
        )
        self.score = nn.Linear(width, 1)
        self.degrees = degree(self.edge_index[0], len(graph)).clamp(min=1)

    def convolve(self, layers):
        hidden = layers[0](self.x, self.edge_index).relu()
        return layers[1](F.dropout(hidden, self.params.dropout, self.training), self.edge_index)

    def scores(self, support, query):
        z, s = self.convolve(self.encoder), self.score(self.convolve(self.scorer).relu())
        a = (s[support] * self.degrees[support, None].log()).sigmoid()
        return distance_scores((a * z[support]).sum(1) / a.sum(1), z[query])
