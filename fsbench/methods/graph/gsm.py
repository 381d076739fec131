"""GSM: pre-training with super-classes found from graph spectra, then fine-tuning on each task."""

from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from scipy.cluster.hierarchy import cut_tree, linkage
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.encoders.gin import EMBEDDING_WIDTH, GIN, WIDTH
from fsbench.nn.graphs.colours import Features
from fsbench.nn.graphs.spectra import laplacian_spectra, medoid, wasserstein_distances
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.meta.per_episode import (
    Draw,
    GraphAttention,
    Linear,
    dropout,
    episode_draws,
    repeated,
    support_losses,
)
from fsbench.parameters import Count, Parameters, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training

DROPOUT = 0.5
HEAD_WIDTH = 64
SLOW_STEPS, SLOWDOWN = 10, 100  # pre-training's last steps, and what divides their rate
STEPS_PER_POINT = 50  # of its curve
EPISODES_AT_ONCE = 25  # each has 3 MB of weights, gradients and moments


class Classifier(nn.Module):
    """Two attention layers over the graphs of a batch, and a new head with `classes` outputs."""

    def __init__(self, attention: nn.ModuleList, classes: int, draw: Draw) -> None:
        super().__init__()
        self.attention = attention
        self.hidden, self.output = (
            Linear(WIDTH, HEAD_WIDTH, draw),
            Linear(HEAD_WIDTH, classes, draw),
        )

    def forward(self, x: Tensor, neighbours: Tensor, draw: Draw | None = None) -> Tensor:
        """z / ‖z‖, [episodes, batches, graphs, width], to [episodes, batches, graphs, classes]."""
        for layer in self.attention:
            x = F.normalize(layer(x, neighbours, draw), dim=-1)
        return self.output(dropout(self.hidden(x), DROPOUT, draw))


class GSM(GraphMethod):
    """A GIN and attention among similar graphs are pre-trained; the attention is then fine-tuned.

    As in the released code, super-classes come from complete linkage and not the paper's k-means,
    and the last weights are kept without validation. Unlike in it, all training graphs are used,
    degrees lie on their own nodes, and one pre-trained model serves all episodes.
    """

    name = "gsm"
    title = "GSM"
    version = 2
    citation = (
        "Chauhan, Nathani and Kaul, Few-Shot Learning on Graphs via Super-Classes Based on Graph "
        "Spectral Measures, ICLR 2020"
    )
    typical_seconds = 40

    class Params(Parameters):
        features: Features = "degree"
        steps: Count = 510
        fine_tune_steps: Count = 210
        lr: Weight = 0.001
        weight_decay: Weight = 1e-7
        batch_size: Size = 64
        super_classes: Size = 3
        neighbours: Size = 2  # counting the graph itself

    search_space: ClassVar = {
        "steps": [260, 510, 1010],
        "fine_tune_steps": [50, 100, 210],
        "super_classes": [2, 3, 5, 10],
        "neighbours": [1, 2, 4],
    }

    check_params: ClassVar = {"fine_tune_steps": 15}

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        count = min(self.params.super_classes, training.class_count)
        self.super_class = super_classes(graphs, training, count)
        draw = episode_draws([int(training.rng.integers(2**62))], self.device)
        self.graph_count = len(graphs)
        self.encoder = GIN(graphs, self.params.features, learn_epsilon=False)
        self.super_heads = nn.ModuleList(nn.Linear(width, count) for width in self.encoder.widths)
        attention = nn.ModuleList(
            GraphAttention(width, WIDTH, draw, heads=2, slope=0.1, rate=DROPOUT)
            for width in (EMBEDDING_WIDTH, WIDTH)
        )
        self.classifier = Classifier(attention, training.class_count, draw)

        optimizer = self.optimizer(self.to(self.device))
        for step in range(self.params.steps):
            if step == self.params.steps - SLOW_STEPS:
                optimizer.param_groups[0]["lr"] /= SLOWDOWN
            optimizer.zero_grad()
            loss = self.loss(training, draw)
            loss.backward()
            optimizer.step()
            training.log("loss", loss)
            if (step + 1) % STEPS_PER_POINT == 0:
                training.record(step + 1)

    def loss(self, training: Training, draw: Draw | None = None) -> Tensor:
        """The cross-entropies of a batch's classes and super-classes."""
        table = np.stack([training.examples, training.labels, self.super_class[training.labels]])
        batch = training.rng.permutation(table.shape[1])[: self.params.batch_size]
        ids, labels, groups = torch.from_numpy(table[:, None, None, batch])
        groups = groups.to(self.device, non_blocking=True)
        x, last, s = self.embed(ids)
        logits = self.classifier(x, self.neighbourhoods(last, groups), draw)
        return cross_entropy(logits, labels) + cross_entropy(s, groups)

    def embed_examples(self, ids: Tensor) -> Tensor:
        return self.embed(ids)[0]

    def predict(self, episodes: Episodes) -> Tensor:
        x, last, s = self.embed(torch.arange(self.graph_count))
        groups = s.argmax(-1)
        scores = []
        for chunk in episodes.split(EPISODES_AT_ONCE):
            support = chunk.support.flatten(1)[:, None]  # [episodes, 1, supports]
            neighbours = self.neighbourhoods(last[support], groups[support])
            classifier = self.fine_tuned(x[support], neighbours, chunk)
            # Each query ends a batch of its own: [episodes, queries, supports + 1].
            query = chunk.query[..., None]
            ids = torch.cat([support.expand(-1, query.shape[1], -1), query], dim=2)
            scores.append(classifier(x[ids], self.neighbourhoods(last[ids], groups[ids]))[:, :, -1])
        return torch.cat(scores)

    @torch.enable_grad()
    def fine_tuned(self, x: Tensor, neighbours: Tensor, episodes: Episodes) -> Classifier:
        count, way, _ = episodes.support.shape
        draw = episode_draws(episodes.seeds.tolist(), self.device)
        classifier = Classifier(repeated(self.classifier.attention, count), way, draw)
        optimizer = self.optimizer(classifier)
        for _ in range(self.params.fine_tune_steps):
            optimizer.zero_grad()
            support_losses(classifier(x, neighbours, draw)[:, 0]).sum().backward()
            optimizer.step()
        return classifier

    def embed(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """z / ‖z‖, the readout g⁴, and the super-class logits s = Σ_l Dropout(U_l g^l + a_l)."""
        g = self.encoder.readouts(ids)
        terms = torch.stack([head(g_l) for head, g_l in zip(self.super_heads, g, strict=True)])
        s = F.dropout(terms, DROPOUT, self.training).sum(0)
        return F.normalize(torch.cat(g[1:], dim=-1), dim=-1), g[-1].detach(), s

    def neighbourhoods(self, last: Tensor, groups: Tensor) -> Tensor:
        """[..., graphs, graphs]: each graph's nearest within its super-class, itself first."""
        together = groups[..., None] == groups[..., None, :]
        # The faster mode would not find equal graphs at distance 0.
        distances = torch.cdist(last, last, compute_mode="donot_use_mm_for_euclid_dist")
        distances.masked_fill_(~together, torch.inf).diagonal(dim1=-2, dim2=-1).fill_(-1)
        nearest = distances.argsort(dim=-1, stable=True)[..., : self.params.neighbours]
        return torch.zeros_like(together).scatter_(-1, nearest, True) & together

    def optimizer(self, model: nn.Module) -> torch.optim.Adam:
        return torch.optim.Adam(
            model.parameters(), self.params.lr, weight_decay=self.params.weight_decay, fused=True
        )


def super_classes(graphs: GraphSet, training: Training, count: int) -> np.ndarray:
    """Each training class's cluster, by the distance between the classes' most central spectra."""
    spectra = laplacian_spectra(graphs)
    prototypes = [
        medoid([spectra[graph] for graph in training.examples[training.labels == label]])
        for label in range(training.class_count)
    ]
    return cut_tree(linkage(wasserstein_distances(prototypes), "complete"), count).ravel()
