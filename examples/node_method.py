"""A node method: prototypes on two GraphSAGE layers."""

from torch import Tensor
from torch_geometric.nn import GraphSAGE, Linear

import fsbench


class SageProtoNet(fsbench.NodeMethod):
    name = "sage-protonet"

    class Params(fsbench.EpisodicParameters):  # adds to steps, lr, weight_decay and others
        steps: int = 100
        width: int = 32

    params: Params

    def fit(self, graph: fsbench.Graph, training: fsbench.Training) -> None:
        self.data = fsbench.to_data(graph, sparse=True).to(self.device)
        self.input = Linear(graph.feature_count, self.params.width)
        self.encoder = GraphSAGE(self.params.width, self.params.width, num_layers=2)
        fsbench.train(self, self.loss, training, self.params)

    def loss(self, training: fsbench.Training) -> Tensor:
        return fsbench.query_loss(self.predict, training.episodes())

    def predict(self, episodes: fsbench.Episodes) -> Tensor:
        z = self.encoder(self.input(self.data.x), self.data.edge_index)  # [nodes, width]
        return fsbench.prototype_scores(z[episodes.support], z[episodes.query])
