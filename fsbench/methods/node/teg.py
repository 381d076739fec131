from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.egnn import EGNN
from fsbench.nn.encoders.gcn import GCN
from fsbench.nn.graphs.anchors import ANCHORS, Anchors, structural_features
from fsbench.nn.graphs.propagation import symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.parameters import Count, DropoutRate, Share, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range


class TEG(NodeMethod):
    """A GCN's embeddings, moved within each episode by an equivariant network.

    The defaults follow the released code. The authors' slides have `normalize = "none"`,
    `task_graph = "complete"` and `residual = false`. `normalize = "center"` and
    `equivariant = false` are ours.
    """

    name = "teg"
    title = "TEG"
    citation = "Kim et al., Task-Equivariant Graph Few-shot Learning, KDD 2023"
    transductive = True
    typical_seconds = 8
    ids_on_host = True

    class Params(EpisodicParameters):
        steps: Count = 500
        weight_decay: Weight = 5e-4
        width: Size = 64
        dropout: DropoutRate = 0.5
        gamma: Share = 0.5  # the task embedder's share of the loss
        normalize: Literal["layer", "center", "none"] = "layer"
        task_graph: Literal["bipartite", "complete"] = "bipartite"
        residual: bool = True
        equivariant: bool = True
        anchors: Anchors = "virtual"
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "width": [32, 64, 128],
        "dropout": Range(0, 0.7),
        "gamma": Range(0.1, 1),
        "normalize": ["layer", "center"],
    }

    params: Params
    structure: Tensor  # [nodes, ANCHORS]

    def fit(self, graph: Graph, training: Training) -> None:
        params = self.params
        structure = structural_features(graph.adjacency, params.anchors, training.rng)
        self.register_buffer("structure", torch.from_numpy(structure), persistent=False)
        self.graph_embedder = GCN(
            symmetric(graph.adjacency),
            scaled(graph.features, params.feature_scaling),
            [params.width],
            "glorot",
            input_dropout=params.dropout,
        )
        self.norm = nn.LayerNorm(params.width) if params.normalize == "layer" else nn.Identity()
        self.task_embedder = EGNN(
            params.width,
            ANCHORS,
            complete=params.task_graph == "complete",
            residual=params.residual,
            equivariant=params.equivariant,
        )
        train(self, self.loss, training, params)

    def loss(self, training: Training) -> Tensor:
        batch, gamma = training.episodes(), self.params.gamma
        episodes, answers = batch.episodes, batch.answers.to(self.device, non_blocking=True)
        x = self.graph_embedder(episodes.examples)
        task_loss = cross_entropy(self.solve(self.normalize(x, episodes), episodes), answers)
        graph_loss = cross_entropy(prototype_scores(*episodes.separate(x)), answers)
        training.log("task_loss", task_loss)
        training.log("graph_loss", graph_loss)
        return gamma * task_loss + (1 - gamma) * graph_loss

    def embed_examples(self, nodes: Tensor) -> Tensor:
        """Before an episode centres or moves them."""
        return self.norm(self.graph_embedder(nodes))

    def predict(self, episodes: Episodes) -> Tensor:
        x = self.graph_embedder(episodes.examples)  # [episodes, examples, width]
        return self.solve(self.normalize(x, episodes), episodes)

    def normalize(self, x: Tensor, episodes: Episodes) -> Tensor:
        if self.params.normalize != "center":
            return self.norm(x)
        support, _ = episodes.separate(x)
        # √width is the length that LayerNorm gives a row.
        return F.normalize(x - support.mean((1, 2))[:, None], dim=-1) * self.params.width**0.5

    def solve(self, x: Tensor, episodes: Episodes) -> Tensor:
        """Scores from normalised embeddings."""
        h = self.structure[episodes.examples]  # [episodes, examples, ANCHORS]
        x = self.task_embedder(x, h, supports=episodes.support[0].numel())
        return prototype_scores(*episodes.separate(x))
