from torch import nn

from tests.plain.node.base import Plain, distance_scores


class PlainProtoNet(Plain):
    def build(self, graph, training):
        self.encoder = nn.Linear(graph.feature_count, self.params.width)

    def scores(self, support, query):
        z = self.encoder(self.x)
        return distance_scores(z[support].mean(1), z[query])


class PlainProtoNetOnRows(PlainProtoNet):
    encodes = "the episode's rows"

    def scores(self, support, query):
        return distance_scores(self.encoder(self.x[support]).mean(1), self.encoder(self.x[query]))
