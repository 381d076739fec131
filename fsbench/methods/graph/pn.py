"""PN: a prototypical network on a GIN."""

from torch import Tensor

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.encoders.gin import GIN
from fsbench.nn.graphs.colours import Features
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training


class PN(GraphMethod):
    """A query's score is −‖z_q − c_n‖, where c_n is the mean support embedding of class n.

    The distance is not squared, as in the baseline released with FAITH and unlike in the paper.
    That code's decay of the learning rate and its selection on test classes are left out.
    """

    name = "pn"
    title = "PN"
    version = 2
    citation = "Snell, Swersky and Zemel, Prototypical Networks for Few-shot Learning, NeurIPS 2017"
    typical_seconds = 20
    ids_on_host = True

    class Params(EpisodicParameters):
        features: Features = "degree"

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        self.encoder = GIN(graphs, self.params.features)
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.predict, training.episodes())

    def embed_examples(self, ids: Tensor) -> Tensor:
        return self.encoder(ids)

    def predict(self, episodes: Episodes) -> Tensor:
        squared = -prototype_scores(*episodes.separate(self.encoder(episodes.examples)))
        # Equal graphs are common, and the root has no gradient at 0.
        return -squared.clamp(min=1e-12).sqrt()
