from typing import ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.gcn import GCN
from fsbench.nn.graphs.propagation import symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.heads.prototypes import squared_distances
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.parameters import DropoutRate, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range


class GPN(NodeMethod):
    """Prototypes of a GCN's embeddings, in which a second GCN and the degree weigh each support.

    The scorer is the released one, which is simpler than the paper's. An isolated node counts as
    having degree 1.
    """

    name = "gpn"
    title = "GPN"
    citation = (
        "Ding et al., Graph Prototypical Networks for Few-shot Learning on Attributed Networks, "
        "CIKM 2020"
    )
    typical_seconds = 6
    ids_on_host = True

    class Params(EpisodicParameters):
        lr: Weight = 0.005
        weight_decay: Weight = 5e-4
        width: Size = 16  # the hidden layers are twice as wide
        dropout: DropoutRate = 0.5
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "width": [16, 32, 64, 128],
        "dropout": Range(0, 0.7),
    }

    params: Params
    log_degrees: Tensor  # [nodes]

    def fit(self, graph: Graph, training: Training) -> None:
        width, dropout = self.params.width, self.params.dropout
        propagation = symmetric(graph.adjacency)
        features = scaled(graph.features, self.params.feature_scaling)
        self.encoder, self.scorer = (
            GCN(propagation, features, [2 * width, width], "fan-out", dropout=dropout)
            for _ in range(2)
        )
        self.score = nn.Linear(width, 1)
        log_degrees = torch.from_numpy(graph.degrees).clamp(min=1).log()
        self.register_buffer("log_degrees", log_degrees, persistent=False)
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.predict, training.episodes())

    def embed_examples(self, nodes: Tensor) -> Tensor:
        return self.encoder(nodes)

    def predict(self, episodes: Episodes) -> Tensor:
        support, query = episodes.separate(self.encoder(episodes.examples))
        s = self.score(self.scorer(episodes.support).relu()).squeeze(-1)  # [episodes, way, shot]
        # sigmoid(·) / Σ sigmoid(·), in a form that survives sigmoids that all round to zero
        w = F.logsigmoid(s * self.log_degrees[episodes.support]).softmax(-1)
        prototypes = (w[..., None] * support).sum(2)  # [episodes, way, width]
        return -squared_distances(query, prototypes)
