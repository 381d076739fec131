"""A prototypical network with a task-adaptive embedding and MixUp."""

from itertools import combinations
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from scipy import sparse
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.encoders.pooling import GraphBatch, GraphNorm
from fsbench.nn.graphs.colours import Features, initial_colours
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.nn.ops.sparse import SparseMatrix, on_host, to_device
from fsbench.parameters import DropoutRate, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range

LARGEST_GRADIENT = 10.0
FEWEST_BLOCKS = 10
NODES_AT_ONCE = 10_000


class NormedGINLayer(nn.Module):
    """MLP(h_v + Σ_{w ~ v} h_w), where the MLP is Linear, GraphNorm, ReLU, Linear."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.first, self.norm = Affine(input_width, width, "fan-in"), GraphNorm(width)
        self.second = nn.Linear(width, width)

    def forward(self, batch: GraphBatch, h: SparseMatrix | Tensor) -> Tensor:
        h = h @ self.first.weight  # before the sum, since the input may be wide
        return self.second(self.norm(batch, h + batch.adjacency @ h + self.first.bias).relu())


class Conditioner(nn.Module):
    """A task's embedding e to s_l R(e)_l for each layer l, with R(e) = ReLU(Linear(e) + MLP(e))."""

    def __init__(self, width: int, layers: int, first_scale: float) -> None:
        super().__init__()
        half = width // 2
        self.linear = nn.Linear(width, layers * width)
        self.mlp = nn.Sequential(
            nn.Linear(width, half),
            nn.ReLU(),
            nn.Linear(half, half),
            nn.ReLU(),
            nn.Linear(half, layers * width),
        )
        self.scales = nn.Parameter(torch.full((layers, 1), first_scale))

    def forward(self, e: Tensor) -> Tensor:
        """[episodes, width] to [episodes, layers, width]."""
        return self.scales * (self.linear(e) + self.mlp(e)).relu().view(len(e), -1, e.shape[1])


class PNTAE(GraphMethod):
    """The prototype rule on a GIN whose layers are scaled and shifted by the task's supports.

    The released code normalises all queries together, applies softmax twice in its MixUp term,
    and trains on up to 600,000 episodes. Here each graph is normalised alone, softmax is applied
    once, and each step is one episode. `penalty` is the square of that code's weight, which it
    applies twice. The defaults are its settings for ENZYMES and Reddit.
    """

    name = "pn-tae"
    title = "PN-TAE"
    citation = "Crisostomi et al., Metric Based Few-Shot Graph Classification, LoG 2022"
    typical_seconds = 12
    ids_on_host = True

    class Params(EpisodicParameters):
        features: Features = "degree"
        lr: Weight = 1e-4
        width: Annotated[int, Field(gt=FEWEST_BLOCKS)] = 64
        layers: Size = 2
        dropout: DropoutRate = 0.0
        pool: Literal["mean", "sum"] = "mean"
        first_alpha: Weight = 7.5
        first_shift: Weight = 1.0
        mixup: Weight = 0.1
        penalty: Weight = 0.01

    search_space: ClassVar = {
        "lr": Range(1e-4, 0.01, log=True),
        "width": [32, 64, 128],
        "layers": [2, 3],
        "dropout": Range(0, 0.7),
        "mixup": Range(0.01, 1, log=True),
        "pool": ["mean", "sum"],
    }

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        width, count = self.params.width, self.params.layers
        self.graphs = graphs
        self.colours, vectors = initial_colours(graphs, self.params.features)
        self.inputs = sparse.csr_array(vectors)
        widths = [vectors.shape[1], *[width] * count]
        self.layers = nn.ModuleList(NormedGINLayer(inputs, width) for inputs in widths[:-1])
        # MLP_out's first map, on [x; h¹; …; h^L], is kept in parts because x is sparse.
        join = Affine(sum(widths), width, "fan-in")
        self.joins = nn.ParameterList(part.clone() for part in join.weight.detach().split(widths))
        self.join_bias = join.bias
        self.output = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width))
        self.gamma = Conditioner(width, count + 1, first_scale=0.0)
        self.beta = Conditioner(width, count + 1, self.params.first_shift)
        self.alpha = nn.Parameter(torch.tensor(self.params.first_alpha))
        train(self, self.loss, training, self.params, LARGEST_GRADIENT)

    def encode(self, ids: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        """[episodes, graphs] to [episodes, graphs, width]. γ and β are [episodes, L + 1, width]."""
        batch, nodes = GraphBatch.of(self.graphs, ids, self.device)
        h: SparseMatrix | Tensor = SparseMatrix(self.inputs[self.colours[nodes]], self.device)
        joined = h @ self.joins[0] + self.join_bias
        for index, layer in enumerate(self.layers):
            h = batch.modulate(layer(batch, h), gamma[:, index], beta[:, index])
            h = F.dropout(h, self.params.dropout, self.training)
            joined = joined.addmm(h, self.joins[index + 1])
        o = batch.modulate(self.output(joined), gamma[:, -1], beta[:, -1])
        return batch.means(o) if self.params.pool == "mean" else batch.sums(o)

    def unconditioned(self, ids: Tensor) -> Tensor:
        ones = self.alpha.new_ones(len(ids), self.params.layers + 1, self.params.width)
        return self.encode(ids, ones, 0 * ones)

    def embed_examples(self, ids: Tensor) -> Tensor:
        """Before a task scales and shifts the layers."""
        return self.unconditioned(ids[None])[0]

    def embed(self, episodes: Episodes) -> tuple[Tensor, Tensor]:
        """The supports' and queries' embeddings, conditioned on their task."""
        e = self.unconditioned(episodes.support).mean(1)
        return episodes.separate(self.encode(episodes.examples, 1 + self.gamma(e), self.beta(e)))

    def scores(self, support: Tensor, z: Tensor) -> Tensor:
        return self.alpha * prototype_scores(support, z)

    def loss(self, training: Training) -> Tensor:
        batch = training.episodes()
        (support,), (query,) = self.embed(batch.episodes)
        (answers,) = batch.answers
        mixtures = draw_mixtures(on_host(answers), self.params.width, training.rng)
        a, b, lam, mask = to_device(self.device, *mixtures)
        scores = self.scores(support, query)
        targets = lam * scores[a].softmax(1) + (1 - lam) * scores[b].softmax(1)
        mixed = self.scores(support, torch.where(mask, query[a], query[b]))
        return (
            cross_entropy(scores, answers)
            + self.params.mixup * F.cross_entropy(mixed, targets, reduction="sum")
            + self.params.penalty * (self.gamma.scales.norm() + self.beta.scales.norm())
        )

    def predict(self, episodes: Episodes) -> Tensor:
        episode_nodes = episodes.examples.shape[1] * self.graphs.node_counts.mean()
        chunks = episodes.split(max(1, int(NODES_AT_ONCE / episode_nodes)))
        return torch.cat([self.scores(*self.embed(chunk)) for chunk in chunks])


def draw_mixtures(
    answers: np.ndarray, width: int, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """For each pair of classes: a query of each, λ, and the coordinates taken from the first."""
    pairs = list(combinations(np.unique(answers), 2))
    a, b = np.array([[rng.choice(np.flatnonzero(answers == c)) for c in pair] for pair in pairs]).T
    lam = rng.random((len(pairs), 1), np.float32)
    mask = np.zeros((len(pairs), width), bool)
    for row, (share,) in zip(mask, lam, strict=True):
        blocks = rng.integers(FEWEST_BLOCKS, width)
        drawn = rng.integers(blocks, size=int(share * blocks))
        row[:] = np.isin(np.arange(width) // (width // blocks), drawn)
    return a, b, lam, mask
