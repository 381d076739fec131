from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.propagation import receptive_field, row_normalized
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.graphs.subgraphs import Subgraphs, selection
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.heads.probe import probe_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.nn.ops.sparse import distinct, on_host, to_device
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes, LabelledEpisodes
from fsbench.protocol.training import Training
from fsbench.search import Range

TEMPERATURE = 0.5


class TENT(NodeMethod):
    """A linear GCN, shaped in training by a task-adapted network g, and read by a logistic probe.

    It follows the released code, in which g is adapted once per episode, a class's virtual node
    has no neighbours, and neither takes part in prediction. The per-class temperature, which
    cancels there and is 0/0 at 1 shot, is left out. The classifier knows only the training classes.
    """

    name = "tent"
    title = "TENT"
    citation = "Wang et al., Task-Adaptive Few-shot Node Classification, KDD 2022"
    typical_seconds = 7
    ids_on_host = True

    class Params(EpisodicParameters):
        steps: Count = 2000
        lr: Weight = 0.05
        weight_decay: Weight = 5e-4
        patience: Count = 10
        width: Size = 16
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "lr": Range(0.001, 0.1, log=True),
        "width": [16, 32, 64],
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        width = self.params.width
        self.features = scaled(graph.features, self.params.feature_scaling)
        self.propagation = row_normalized(graph.adjacency)
        # Every step classifies all labelled nodes, and so reads them and their neighbours.
        core, (block,) = receptive_field(self.propagation, 1, training.examples)
        self.core_features, self.to_labelled, self.labels = to_device(
            self.device, self.features[core], block, training.labels[None]
        )
        self.from_core = self.propagation[:, core]
        self.from_rest = self.propagation - self.from_core @ selection(core, len(graph))
        self.encoder = Affine(graph.feature_count, width, "fan-out")
        self.g = nn.ModuleList(Affine(width, width, "fan-out") for _ in range(2))
        self.adapter = nn.Linear(width, 2 * sum(weight.numel() for weight in self.g.parameters()))
        self.classifier = Affine(width, training.class_count, "fan-out")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        core = self.core_features @ self.encoder.weight  # X W, for the nodes of the core
        return self.task_loss(core, training.episodes()) + self.class_loss(core)

    def task_loss(self, core: Tensor, batch: LabelledEpisodes) -> Tensor:
        local = Subgraphs.around(on_host(batch.episodes.query), self.propagation, radius=2)
        support = on_host(batch.episodes.support)
        nodes, places = np.unique(np.concatenate([local.nodes, support]), return_inverse=True)
        rest, (block,) = receptive_field(self.from_rest, 1, nodes)
        from_core, from_rest, x, supports, first, second = to_device(
            self.device,
            *(self.from_core[nodes], block, self.features[rest], places[len(local.nodes) :]),
            *(local.reading(places, len(nodes)), local.mean_after_propagation),
        )
        h = from_core @ core + self.encoder(x, from_rest)  # [nodes, width]
        m = h.index_select(0, supports).unflatten(0, batch.episodes.support.shape[1:]).mean(1)
        w_1, b_1, w_2, b_2 = self.adapted_weights(m.mean(0))
        v = (m @ w_1 + b_1).relu() @ w_2 + b_2  # [way, width]
        u = second @ (first @ (h @ w_1) + b_1).relu() @ w_2 + b_2  # [queries, width]
        return cross_entropy(F.normalize(u) @ F.normalize(v).T / TEMPERATURE, batch.answers)

    def class_loss(self, core: Tensor) -> Tensor:
        # [classes, labelled nodes], since torch's softmax is slow along a short last axis
        biases, w = self.classifier(self.encoder.bias[None]), self.classifier.weight
        logits = torch.addmm(biases.T, w.T, (self.to_labelled @ core).T)
        return -logits.log_softmax(0).gather(0, self.labels).mean()

    def adapted_weights(self, task: Tensor) -> list[Tensor]:
        """θ ⊙ (1 + γ) + β for each of g's tensors θ, with γ and β made from the task's mean."""
        weights = list(self.g.parameters())
        changes = self.adapter(task).view(2, -1).split([theta.numel() for theta in weights], dim=1)
        return [
            theta * (1 + gamma.view_as(theta)) + beta.view_as(theta)
            for theta, (gamma, beta) in zip(weights, changes, strict=True)
        ]

    def embed_examples(self, nodes: Tensor) -> Tensor:
        wanted, places = distinct(nodes)
        sources, (block,) = receptive_field(self.propagation, 1, wanted)
        x, propagation, rows = to_device(self.device, self.features[sources], block, places)
        return F.normalize(self.encoder(x, propagation))[rows]

    def predict(self, episodes: Episodes) -> Tensor:
        return probe_scores(*episodes.separate(self.embed_examples(episodes.examples)))
