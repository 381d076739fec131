from torch import nn

from tests.plain.node.base import Plain, distance_scores


class PlainProtoNet(Plain):
    def build(self, graph, training):
        self.encoder = nn.Linear(graph.feature_count, self.params.width)

    def scores(self, support, query):
        z = self.encoder(self.x)
        return distance_scores(z[support].mean(1), z[query])
