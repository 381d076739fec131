from typing import ClassVar

from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.nn.ops.sparse import SparseMatrix, on_host
from fsbench.parameters import Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training


class ProtoNet(NodeMethod):
    """The prototype rule on z = x W + b. It ignores the edges.

    TEG's authors did not release their version. This one follows the code of Tan et al. (LoG
    2022), whose published scores are close to theirs.
    """

    name = "protonet"
    title = "ProtoNet"
    citation = "Snell, Swersky and Zemel, Prototypical Networks for Few-shot Learning, NeurIPS 2017"
    typical_seconds = 2
    ids_on_host = True

    class Params(EpisodicParameters):
        lr: Weight = 0.005
        weight_decay: Weight = 5e-4
        width: Size = 16
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {"feature_scaling": SCALINGS, "width": [16, 32, 64, 128, 256]}

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        self.features = scaled(graph.features, self.params.feature_scaling)
        self.encoder = Affine(graph.feature_count, self.params.width, "fan-in")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.predict, training.episodes())

    def embed_examples(self, nodes: Tensor) -> Tensor:
        x = SparseMatrix(self.features[on_host(nodes)], self.device)
        return self.encoder(x).unflatten(0, nodes.shape)

    def predict(self, episodes: Episodes) -> Tensor:
        return prototype_scores(*episodes.separate(self.embed_examples(episodes.examples)))
