from typing import ClassVar

from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.meta.adaptation import AdaptationParameters, Learners
from fsbench.nn.meta.training import train
from fsbench.nn.ops.sparse import on_host
from fsbench.parameters import Count, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range


class MAML(NodeMethod):
    """First-order MAML on the logits x W + b. It ignores the edges.

    TEG's authors did not release their version. This one follows the code of Tan et al. (LoG
    2022), whose published scores are close to theirs, with the longest of its budgets. A smaller
    way uses the first logits.
    """

    name = "maml"
    title = "MAML"
    citation = (
        "Finn et al., Model-Agnostic Meta-Learning for Fast Adaptation of Deep Networks, ICML 2017"
    )
    way_limited = True
    typical_seconds = 5
    ids_on_host = True

    class Params(AdaptationParameters):
        steps: Count = 2000
        lr: Weight = 0.005
        weight_decay: Weight = 5e-4
        patience: Count = 10
        inner_steps: Count = 20
        inner_lr: Weight = 0.1
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "inner_lr": Range(0.01, 10, log=True),
        "inner_steps": Range(5, 40, log=True),
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        self.features = scaled(graph.features, self.params.feature_scaling)
        self.classifier = Affine(graph.feature_count, training.way, "fan-out")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.predict, training.episodes(self.params.episodes_per_step))

    def predict(self, episodes: Episodes) -> Tensor:
        count, way, shot = episodes.support.shape

        def logits(y: Tensor) -> Tensor:
            return y[..., :way]

        x = self.features[on_host(episodes.examples)]
        learners = Learners.of([self.classifier], x, count, way * shot)
        return logits(learners.adapted(logits, self.params.inner_steps, self.params.inner_lr).query)
