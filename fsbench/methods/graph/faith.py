"""FAITH: a task is solved together with related tasks from the training classes."""

from typing import ClassVar, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.encoders.gin import EMBEDDING_WIDTH, GIN
from fsbench.nn.graphs.colours import Features
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.heads.prototypes import squared_distances
from fsbench.nn.heads.similarity_graph import (
    NO_CLASS,
    Adjacency,
    Joining,
    merge_equal,
    similarity_graph,
)
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.parameters import Count, Share, Weight
from fsbench.protocol.episodes import Episodes, LabelledEpisodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.training import Training
from fsbench.search import Range
from fsbench.uploads import uploaded

WIDTH = 300
DROPOUT = 0.5


class Level(nn.Module):
    """H = LeakyReLU(Â Linear(Z)), and the weights G = Â Linear(Z) that pool H's rows."""

    def __init__(self, input_width: int, joining: Joining) -> None:
        super().__init__()
        self.joining = joining
        self.linear = nn.Linear(input_width, WIDTH + 1)  # the last output is G's

    def forward(self, z: Tensor, classes: Tensor, copies: Tensor | None) -> tuple[Tensor, Tensor]:
        a = similarity_graph(z, classes, self.joining, copies)
        h, g = (a @ self.linear(z)).split(WIDTH, dim=1)
        return F.leaky_relu(h), g


class Hierarchy(nn.Module):
    """The graphs of samples, of prototypes and of tasks."""

    def __init__(self, joining: Joining) -> None:
        super().__init__()
        self.joining = joining
        self.sample_level = Level(EMBEDDING_WIDTH, joining)
        self.prototype_level = Level(WIDTH, joining)
        self.task_level = nn.Linear(WIDTH, WIDTH)
        self.dropout = nn.Dropout(DROPOUT)

    def samples(self, z_s: Tensor, classes: Tensor, forms: Tensor) -> tuple[Tensor, Tensor]:
        """H_s, [samples, WIDTH], and G_s, [samples, 1]."""
        merged = merge_equal(forms, classes)
        kept, copies, places, classes = uploaded([*merged, classes[merged.kept]], z_s.device)
        h_s, g_s = self.sample_level(z_s.index_select(0, kept), classes, copies.to(z_s))
        return h_s.index_select(0, places), g_s.index_select(0, places)

    def prototypes(self, z_p: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """H_p, [prototypes, WIDTH], and G_p, [prototypes, 1]."""
        return self.prototype_level(z_p, classes.to(z_p.device, non_blocking=True), None)

    def tasks(self, z_t: Tensor) -> Tensor:
        """H_t, [tasks, WIDTH]."""
        a_t = similarity_graph(z_t, None, self.joining)
        return self.dropout(F.leaky_relu(a_t @ self.task_level(self.dropout(z_t))))


class NoHierarchy(nn.Module):
    """The ablation without the three graphs: one linear layer, and equal weights in pooling."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(EMBEDDING_WIDTH, WIDTH)

    def samples(self, z_s: Tensor, classes: Tensor, forms: Tensor) -> tuple[Tensor, Tensor]:
        return self.linear(z_s), z_s.new_zeros(len(z_s), 1)

    def prototypes(self, z_p: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        return z_p, z_p.new_zeros(len(z_p), 1)

    def tasks(self, z_t: Tensor) -> Tensor:
        return z_t


class FAITH(GraphMethod):
    """Messages flow among the graphs, prototypes and tasks of a task and its support tasks.

    The defaults are the released code's forms. The paper's are `classifier = "bilinear"`,
    `adjacency = "gcn"` and `alpha = 1`. Unlike in the released code, only support graphs are
    joined by class and feed the sampler, prototypes are joined by class too, degrees lie on their
    own nodes, batch normalisation spans a step's tasks, and nothing is selected on test classes.
    """

    name = "faith"
    title = "FAITH"
    version = 2
    citation = (
        "Wang, Dong, Huang, Chen and Li, FAITH: Few-Shot Graph Classification with Hierarchical "
        "Task Graphs, IJCAI 2022"
    )
    transductive = True
    typical_seconds = 60
    ids_on_host = True

    class Params(EpisodicParameters):
        features: Features = "degree"
        support_tasks: Count = 10
        classifier: Literal["distance", "bilinear", "euclidean"] = "distance"
        adjacency: Adjacency = "threshold"
        threshold: Share = 0.8  # the cosine above which the "threshold" adjacency joins two rows
        alpha: Weight = 0.001  # of the sampler's loss
        sampling: Literal["learned", "random"] = "learned"
        hierarchy: bool = True

    search_space: ClassVar = {
        "support_tasks": [1, 3, 10],
        "threshold": [0.8, 0.9, 0.95, 0.99, 0.999],
        "alpha": Range(0.001, 1, log=True),
    }

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        self.source = training  # of support tasks, at test time too
        self.graph_count = len(graphs)
        self.encoder = GIN(graphs, self.params.features)
        self.sampler = nn.Linear(EMBEDDING_WIDTH, training.class_count)
        joining = Joining(self.params.adjacency, self.params.threshold)
        self.levels = Hierarchy(joining) if self.params.hierarchy else NoHierarchy()
        if self.params.classifier == "bilinear":
            self.bilinear = nn.Linear(WIDTH, WIDTH, bias=False)
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        current = training.episodes()
        # The step's batch is not known yet, so the sampler sees the supports as in testing.
        with torch.no_grad():
            support = self.encoder.eval()(current.episodes.support[0])
            related = self.support_tasks(support, training.rng)
        self.encoder.train()
        return self.joint_loss(current, related)

    def joint_loss(self, current: LabelledEpisodes, related: LabelledEpisodes) -> Tensor:
        """L_class over the queries of all tasks, plus α L_sample."""
        _, way, shot = current.episodes.support.shape
        classes = torch.cat([current.classes, related.classes])
        z_s = self.encoder(samples(current.episodes, related.episodes))
        scores = self.solve(
            z_s, current.episodes, related.episodes, classes.flatten(), len(classes)
        )
        loss = cross_entropy(scores, torch.cat([current.answers, related.answers]))
        if self.params.sampling == "random":
            return loss
        logits = self.sampler(z_s[: way * shot].unflatten(0, (way, shot)).mean(1))
        return loss + self.params.alpha * cross_entropy(logits, current.classes[0])

    def embed_examples(self, ids: Tensor) -> Tensor:
        """The GIN's, before any message between tasks."""
        return self.encoder(ids)

    def predict(self, episodes: Episodes) -> Tensor:
        z = self.encoder(torch.arange(self.graph_count))
        new_classes = self.source.class_count + torch.arange(episodes.support.shape[1])
        scores = []
        for current in episodes.split(1):
            rng = stream(int(current.seeds), "support tasks")
            related = self.support_tasks(z[current.support[0]], rng)
            classes = torch.cat([new_classes, related.classes.flatten()])
            z_s = z[samples(current, related.episodes)]
            scores.append(self.solve(z_s, current, related.episodes, classes, scored=1))
        return torch.cat(scores)

    def support_tasks(self, support: Tensor, rng: np.random.Generator) -> LabelledEpisodes:
        """Tasks whose classes resemble those of the embeddings `support`, [way, shot, width]."""
        weights = None
        if self.params.sampling == "learned":
            weights = self.sampler(support.mean(1)).softmax(1).mean(0).cpu().numpy()
        return self.source.episodes(self.params.support_tasks, weights=weights, rng=rng)

    def solve(
        self, z_s: Tensor, current: Episodes, related: Episodes, classes: Tensor, scored: int
    ) -> Tensor:
        """Scores, [scored, queries, way], of the first tasks, which share the current one's shape.

        `z_s` embeds `samples(current, related)`, and `classes` has one entry per prototype.
        """
        (_, way, shot), queries = current.support.shape, current.query.shape[1]
        # Outside training, the current task may have another way and shot than the related ones.
        _, related_way, related_shot = related.support.shape
        own, others = classes[:way], classes[way:]
        known = torch.cat([own.repeat_interleave(shot), others.repeat_interleave(related_shot)])
        supports = len(known)
        known = F.pad(known, (0, len(z_s) - supports), value=NO_CLASS)
        h_s, g_s = self.levels.samples(z_s, known, self.encoder.forms[samples(current, related)])
        parts = (slice(way * shot), shot), (slice(way * shot, supports), related_shot)
        z_p = torch.cat([pool(h_s[rows], g_s[rows], size) for rows, size in parts])

        h_p, g_p = self.levels.prototypes(z_p, classes)
        z_related = pool(h_p[way:], g_p[way:], related_way)
        h_t = self.levels.tasks(torch.cat([pool(h_p[:way], g_p[:way], way), z_related]))

        s = h_s[supports : supports + scored * queries].unflatten(0, (scored, queries))
        z, p = (rows[: scored * way].unflatten(0, (scored, way)) for rows in (z_p, h_p))
        return self.classify(s, z, p, h_t[:scored, None])

    def classify(self, s: Tensor, z: Tensor, p: Tensor, t: Tensor) -> Tensor:
        """s is [tasks, queries, WIDTH], z and p are [tasks, way, WIDTH], t is [tasks, 1, WIDTH]."""
        if self.params.classifier == "bilinear":
            return s @ self.bilinear(p * t).mT
        if self.params.classifier == "euclidean":
            return -squared_distances(s, z)
        # Σ_d sigmoid(t_d) (s_d − z_d)², by a root whose gradient stays finite.
        scale = (F.logsigmoid(t) / 2).exp()
        return -squared_distances(s * scale, z * scale)


def samples(current: Episodes, related: Episodes) -> Tensor:
    """The ids of all tasks' supports, class by class, and then those of all their queries."""
    parts = current.support, related.support, current.query, related.query
    return torch.cat([part.flatten() for part in parts])


def pool(h: Tensor, g: Tensor, size: int) -> Tensor:
    """softmax(G)ᵀ H within each run of `size` rows."""
    shape = len(h) // size, size
    return (g.unflatten(0, shape).softmax(1) * h.unflatten(0, shape)).sum(1)
