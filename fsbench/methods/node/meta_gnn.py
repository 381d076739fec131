from typing import ClassVar

import torch
from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.propagation import symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.meta.adaptation import AdaptationParameters, Learners
from fsbench.nn.meta.training import train
from fsbench.nn.ops.sparse import SparseMatrix, on_host
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range


class MetaGNN(NodeMethod):
    """First-order MAML on the logits (s W₁ + b₁) W₂ + b₂, where S = A_sym² X.

    The released code handles two classes, and gives a step's episodes the same ones. Here the way
    is free and each episode draws its own classes. A smaller way uses the first logits.

    The released inner loop underfits on wide features, and validation often keeps the initial
    weights.
    """

    name = "meta-gnn"
    title = "Meta-GNN"
    citation = (
        "Zhou et al., Meta-GNN: On Few-shot Node Classification in Graph Meta-learning, CIKM 2019"
    )
    way_limited = True
    typical_seconds = 4
    ids_on_host = True

    class Params(AdaptationParameters):
        steps: Count = 2000
        lr: Weight = 0.003
        patience: Count = 10
        episodes_per_step: Size = 5
        inner_steps: Count = 10
        inner_lr: Weight = 0.5
        width: Size = 16
        feature_scaling: Scaling = "l1"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "inner_lr": Range(0.03, 3, log=True),
        "inner_steps": Range(5, 40, log=True),
        "width": [16, 32, 64, 128],
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        propagation = symmetric(graph.adjacency)
        features = scaled(graph.features, self.params.feature_scaling)
        self.smoothed = propagation @ (propagation @ features)
        self.hidden = Affine(graph.feature_count, self.params.width, "kaiming")
        self.classifier = Affine(self.params.width, training.way, "kaiming")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.solve, training.episodes(self.params.episodes_per_step))

    def embed_examples(self, nodes: Tensor) -> Tensor:
        """s W₁ + b₁, before an episode adapts them."""
        return self.hidden(SparseMatrix(self.smoothed[on_host(nodes)], self.device))

    def predict(self, episodes: Episodes) -> Tensor:
        # Rows of S are much denser than the features, so only some are gathered at a time.
        return torch.cat([self.solve(chunk) for chunk in episodes.split(25)])

    def solve(self, episodes: Episodes) -> Tensor:
        count, way, shot = episodes.support.shape

        def logits(y: Tensor, w_2: Tensor, b_2: Tensor) -> Tensor:
            return torch.baddbmm(b_2, y, w_2)[..., :way]  # y = s W₁ + b₁

        s = self.smoothed[on_host(episodes.examples)]
        learners = Learners.of([self.hidden, self.classifier], s, count, way * shot)
        learners = learners.adapted(logits, self.params.inner_steps, self.params.inner_lr)
        return logits(learners.query, *learners.weights)
