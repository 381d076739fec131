"""A graph method: prototypes on the mean of a GCN's node states."""

from torch import Tensor
from torch_geometric.nn import GCN, global_mean_pool

import fsbench


class PooledProtoNet(fsbench.GraphMethod):
    name = "pooled-protonet"

    class Params(fsbench.EpisodicParameters):  # adds to steps, lr, weight_decay and others
        steps: int = 300
        lr: float = 0.01
        width: int = 64

    params: Params

    def fit(self, graphs: fsbench.GraphSet, training: fsbench.Training) -> None:
        self.batches = fsbench.Batches(graphs, features="degree")
        self.encoder = GCN(self.batches.feature_count, self.params.width, num_layers=2)
        fsbench.train(self, self.loss, training, self.params)

    def loss(self, training: fsbench.Training) -> Tensor:
        return fsbench.query_loss(self.predict, training.episodes())

    def predict(self, episodes: fsbench.Episodes) -> Tensor:
        ids, places = episodes.examples.unique(return_inverse=True)  # each graph once
        batch = self.batches(ids)
        z = global_mean_pool(self.encoder(batch.x, batch.edge_index), batch.batch)
        return fsbench.prototype_scores(*episodes.separate(z[places]))
