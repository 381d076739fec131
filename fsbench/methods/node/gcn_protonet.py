from typing import ClassVar

from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.gcn import GCN
from fsbench.nn.graphs.propagation import symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training


class GCNProtoNet(NodeMethod):
    """The prototype rule on Z = ReLU(A_sym ReLU(A_sym X W₁ + b₁) W₂ + b₂).

    This is the supervised baseline released with NaQ (Jung et al., ICML 2024). That code trains
    for 16,000 episodes without stopping early, and tests with a logistic probe. Here the rule that
    it is trained with also predicts.
    """

    name = "gcn-protonet"
    title = "GCN-ProtoNet"
    citation = "Snell, Swersky and Zemel, Prototypical Networks for Few-shot Learning, NeurIPS 2017"
    typical_seconds = 20
    ids_on_host = True

    class Params(EpisodicParameters):
        steps: Count = 4000
        lr: Weight = 1e-4
        validate_every: Size = 160
        patience: Count = 5
        width: Size = 256  # the hidden layer is twice as wide
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {"feature_scaling": SCALINGS, "width": [64, 128, 256]}

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        widths = [2 * self.params.width, self.params.width]
        features = scaled(graph.features, self.params.feature_scaling)
        self.encoder = GCN(symmetric(graph.adjacency), features, widths, "glorot")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.predict, training.episodes())

    def embed_examples(self, nodes: Tensor) -> Tensor:
        return self.encoder(nodes).relu()

    def predict(self, episodes: Episodes) -> Tensor:
        return prototype_scores(*episodes.separate(self.embed_examples(episodes.examples)))
