from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.errors import Infeasible
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.gcn import GCN
from fsbench.nn.graphs.neighbours import NOBODY, nearest_by_features, nearest_by_walks
from fsbench.nn.graphs.propagation import symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.heads.probe import probe_scores
from fsbench.nn.heads.prototypes import squared_distances
from fsbench.nn.meta.training import TrainingParameters, train
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training

Similarity = Literal["features", "diffusion"]
RESTART = 0.1
DIFFUSION_TERMS = 100  # the later ones weigh 3e-5 together
PROBE_C = 1e4


class NaQ(NodeMethod):
    """A GCN ProtoNet trained without labels: a node is a class, and similar nodes its queries.

    The released code inverts a dense matrix for the diffusion, which is approximated here, and
    trains for 16,000 episodes without stopping early. It fills up a node's queries with nodes of
    zero similarity. Here such a node has fewer queries, and one with none is never drawn.
    """

    name = "naq"
    title = "NaQ"
    citation = "Jung et al., Unsupervised Episode Generation for Graph Meta-learning, ICML 2024"
    uses_labels = False
    typical_seconds = 20
    ids_on_host = True

    class Params(TrainingParameters):
        steps: Count = 4000
        lr: Weight = 1e-4
        validate_every: Size = 160
        patience: Count = 5
        width: Size = 256  # the hidden layer is twice as wide
        train_query: Size = 10  # the similar nodes that are a node's queries
        similarity: Similarity = "features"
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "width": [64, 128, 256],
        "train_query": [5, 10, 20],
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        params = self.params
        self.similar = most_similar(graph, params.similarity, params.train_query)
        self.candidates = np.flatnonzero(self.similar[:, 0] != NOBODY)
        if len(self.candidates) < training.way:
            raise Infeasible(
                f"fewer than {training.way} nodes resemble any other by {params.similarity}; "
                "try the other `similarity`"
            )
        widths = [2 * params.width, params.width]
        features = scaled(graph.features, params.feature_scaling)
        self.encoder = GCN(symmetric(graph.adjacency), features, widths, "glorot")
        train(self, self.loss, training, params)

    def loss(self, training: Training) -> Tensor:
        support = training.rng.choice(self.candidates, training.way, replace=False)
        answers, ranks = np.nonzero(self.similar[support] != NOBODY)
        nodes = np.concatenate([support, self.similar[support[answers], ranks]])
        z = self.encoder(torch.from_numpy(nodes)).relu()
        scores = -squared_distances(z[training.way :], z[: training.way])  # [queries, way]
        return cross_entropy(scores, torch.from_numpy(answers))

    def embed_examples(self, nodes: Tensor) -> Tensor:
        return self.encoder(nodes).relu()

    def predict(self, episodes: Episodes) -> Tensor:
        return probe_scores(*episodes.separate(self.embed_examples(episodes.examples)), PROBE_C)


def most_similar(graph: Graph, similarity: Similarity, count: int) -> np.ndarray:
    if similarity == "features":
        return nearest_by_features(graph, count)
    # With T = D^(−1/2) A D^(−1/2), α (I − (1 − α) T)⁻¹ is D^(1/2) Σ_k α (1 − α)^k P^k D^(−1/2),
    # and the first factor changes no row's order.
    weights = RESTART * (1 - RESTART) ** np.arange(DIFFUSION_TERMS)
    return nearest_by_walks(graph, weights, power=0.5, count=count)
