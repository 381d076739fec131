"""AS-MAML: MAML on a pooling network, with a controller that learns how many steps to take."""

import math
from typing import ClassVar, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.encoders.pooling import EvenBatch
from fsbench.nn.graphs.colours import Features, initial_colours
from fsbench.nn.graphs.structure import standardised
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.meta.per_episode import Draw, Linear, episode_draws, support_losses, uniform
from fsbench.nn.meta.second_order import Descent, Weights
from fsbench.nn.meta.training import EpisodicParameters, keep_best
from fsbench.parameters import Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range

WIDTH = 128
SLOPE = 0.1
FEWEST_STEPS, MOST_STEPS = 5, 15
STEP_PENALTY = 0.001
LARGEST_GRADIENT = 5.0
SUPPORT_NODES_AT_ONCE = 3000  # more are split into several batches, or recomputed


class NodeStates(NamedTuple):
    batch: EvenBatch
    h: Tensor  # [nodes, width]


class PoolingBlock(nn.Module):
    """A mean over each node's neighbourhood, after which the better half of the nodes stays."""

    def __init__(self, input_width: int, draw: Draw) -> None:
        super().__init__()
        self.linear = Linear(input_width, WIDTH, draw)
        self.theta = uniform(draw, WIDTH**-0.5, WIDTH, 2)  # θ₁ and θ₂
        self.theta_0 = uniform(draw, WIDTH**-0.5, 1)

    def forward(self, batch: EvenBatch, h: Tensor) -> NodeStates:
        mean = (h + batch.adjacency @ h) / (batch.degrees + 1)
        h = F.leaky_relu(batch.linear(mean, self.linear.weight, self.linear.bias), SLOPE)
        bias = F.pad(self.theta_0[:, None], (0, 1))
        own, as_neighbour = batch.linear(h, self.theta, bias).chunk(2, dim=1)
        scores = own + batch.adjacency @ as_neighbour  # θ₀ + θ₁·h_v + θ₂·Σ_{w ~ v} h_w
        batch, kept = batch.top_half(scores)
        return NodeStates(batch, scores.index_select(0, kept).tanh() * h.index_select(0, kept))


class Network(nn.Module):
    def __init__(self, input_width: int, way: int, draw: Draw) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            PoolingBlock(width, draw) for width in (input_width, WIDTH, WIDTH)
        )
        self.classifier = nn.Sequential(
            Linear(2 * WIDTH, WIDTH, draw),
            nn.LeakyReLU(SLOPE),
            Linear(WIDTH, WIDTH // 2, draw),
            nn.LeakyReLU(SLOPE),
            Linear(WIDTH // 2, way, draw),
        )

    def forward(self, batch: EvenBatch, h: Tensor) -> tuple[Tensor, NodeStates]:
        """The logits, [episodes, graphs, way], and the nodes that remain."""
        embeddings, remaining = self.embed(batch, h)
        return self.classifier(embeddings), remaining

    def embed(self, batch: EvenBatch, h: Tensor) -> tuple[Tensor, NodeStates]:
        readouts = []
        for block in self.blocks:
            batch, h = block(batch, h)
            readouts.append(F.leaky_relu(batch.readout(h), SLOPE))
        first, second, third = readouts
        return first + second + third, NodeStates(batch, h)


class Controller(nn.Module):
    """Each step's support loss and node information to the logit of stopping there."""

    def __init__(self, width: int = 20) -> None:
        super().__init__()
        self.lstm, self.output = nn.LSTM(2, width), nn.Linear(width, 1)
        self.initial_state = nn.Parameter(torch.zeros(2, 1, 1, width))

    def forward(self, signals: Tensor) -> Tensor:
        """[steps, episodes, 2] to [steps, episodes]."""
        state = self.initial_state.repeat(1, 1, signals.shape[1], 1).unbind()
        outputs, _ = self.lstm((signals.abs().log() / 10).clamp(min=-1), state)
        return self.output(outputs).squeeze(2)


class ASMAML(GraphMethod):
    """Second-order MAML, whose number of steps follows the controller's last stop probability.

    The released code forgets that probability before testing, and so always takes nine steps; we
    keep it. Its LSTM forgets its state at each step; ours does not. It takes 20,000 updates of
    five episodes, in float64 and at a decaying rate; we take 1,000 of one episode. Its input is
    one undocumented number per node, for which "degree" gives the standardised ln(1 + degree).
    """

    name = "as-maml"
    title = "AS-MAML"
    citation = (
        "Ma et al., Adaptive-Step Graph Meta-Learner for Few-Shot Graph Classification, CIKM 2020"
    )
    way_limited = True
    typical_seconds = 70
    ids_on_host = True

    class Params(EpisodicParameters):
        features: Features = "degree"
        standardise: bool = False  # tags or attributes too; on large ones the inner loop diverges
        episodes_per_step: Size = 1
        weight_decay: Weight = 1e-5
        inner_lr: Weight = 0.01
        controller_lr: Weight = 0.0001

    search_space: ClassVar = {
        "lr": Range(1e-4, 0.005, log=True),
        "inner_lr": Range(0.003, 0.3, log=True),
        "episodes_per_step": [1, 2, 4],
    }

    # Meta-training needs hundreds of steps to leave chance, so the inner loop has to do it alone.
    check_params: ClassVar = {"steps": 3, "lr": 1e-5, "inner_lr": 0.2}

    params: Params
    stop_probability: Tensor  # after the latest training episode; it is kept with the weights

    def fit(self, graphs: GraphSet, training: Training) -> None:
        self.graphs = graphs
        self.colours, vectors = node_inputs(
            graphs, self.params.features, training.pool, self.params.standardise
        )
        self.inputs = torch.from_numpy(vectors).float()
        support_nodes = training.way * training.shot * graphs.node_counts.mean()
        self.episodes_at_once = math.ceil(SUPPORT_NODES_AT_ONCE / support_nodes)
        draw = episode_draws([int(training.rng.integers(2**62))], self.device)
        self.network = Network(self.inputs.shape[1], training.way, draw)
        self.controller = Controller()
        self.register_buffer("stop_probability", torch.tensor(0.5))
        self.to(self.device)
        groups = [
            {"params": self.network.parameters(), "lr": self.params.lr},
            {"params": self.controller.parameters(), "lr": self.params.controller_lr},
        ]
        optimizer = torch.optim.Adam(groups, weight_decay=self.params.weight_decay, fused=True)

        def step() -> None:
            optimizer.zero_grad()
            batch, steps = training.episodes(self.params.episodes_per_step), self.step_count(1)
            chunks = (part.split(self.episodes_at_once) for part in (batch.episodes, batch.answers))
            for episodes, answers in zip(*chunks, strict=True):
                training.log("loss", self.add_gradients(episodes, answers, steps))
            nn.utils.clip_grad_norm_(self.parameters(), LARGEST_GRADIENT)
            optimizer.step()

        keep_best(self, step, training, self.params)

    def add_gradients(self, episodes: Episodes, answers: Tensor, steps: int) -> Tensor:
        """Of the query loss after `steps` and of the controller's loss, summed over episodes.

        Returns the mean query loss.
        """
        descent, query = self.descent(episodes), self.nodes(episodes.query)
        answers = answers.to(self.device, non_blocking=True)
        signals = torch.stack([descent.step() for _ in range(steps)])
        with torch.no_grad():
            logits = [self.run(weights, query)[0] for weights in descent.path[FEWEST_STEPS:-1]]
        logits.append(self.run(descent.path[-1], query)[0])
        loss = cross_entropy(logits[-1], answers)
        descent.backward(len(episodes) * loss)

        accuracies = (torch.stack(logits).argmax(3) == answers).float().mean(2)
        stop = self.controller(signals)[FEWEST_STEPS - 1 :]
        controller_loss(stop, accuracies).backward()
        self.stop_probability = stop[-1, -1].detach().sigmoid()
        return loss

    def embed_examples(self, ids: Tensor) -> Tensor:
        """Before an episode adapts the network."""
        return self.network.embed(*self.nodes(ids[None]))[0][0]

    def predict(self, episodes: Episodes) -> Tensor:
        scores = []
        for chunk in episodes.split(self.episodes_at_once):
            with torch.enable_grad():
                descent = self.descent(chunk)
                for _ in range(self.step_count(2)):
                    descent.step()
            scores.append(self.run(descent.path[-1], self.nodes(chunk.query))[0])
        return torch.cat(scores)[..., : episodes.support.shape[1]]

    def descent(self, episodes: Episodes) -> Descent[Tensor]:
        """On each episode's support loss. A step reports the controller's inputs, [episodes, 2]."""
        count, way, _ = episodes.support.shape
        support = self.nodes(episodes.support)

        def objective(weights: Weights) -> tuple[Tensor, Tensor]:
            logits, remaining = self.run(weights, support)
            losses = support_losses(logits[..., :way])
            return losses.sum(), torch.stack([losses.detach(), node_information(*remaining)], dim=1)

        start = {name: w.expand(count, *w.shape[1:]) for name, w in self.network.named_parameters()}
        recorded = self.training and len(support.h) <= SUPPORT_NODES_AT_ONCE
        return Descent(start, objective, self.params.inner_lr, recorded)

    def step_count(self, scale: int) -> int:
        """T = min(15, 5 + ⌊scale / p⌋), with a scale of 1 in training and 2 in evaluation."""
        p = max(float(self.stop_probability), 0.1)
        return min(MOST_STEPS, FEWEST_STEPS + math.floor(scale / p))

    def run(self, weights: Weights, nodes: NodeStates) -> tuple[Tensor, NodeStates]:
        return torch.func.functional_call(self.network, weights, nodes, tie_weights=False)

    def nodes(self, ids: Tensor) -> NodeStates:
        batch, nodes = EvenBatch.of(self.graphs, ids, self.device)
        return NodeStates(batch, self.inputs[self.colours[nodes]].to(self.device))


def node_inputs(
    graphs: GraphSet, features: Features, pool: np.ndarray, standardise: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """As `initial_colours`, but a degree is one number, scaled so that hubs do not diverge."""
    if features == "degree":
        colours, vectors = graphs.degrees, np.log1p(np.arange(graphs.degrees.max() + 1))[:, None]
    else:
        colours, vectors = initial_colours(graphs, features)
    if features == "degree" or standardise:
        vectors = standardised(vectors, colours[np.isin(graphs.graph_of_node, pool)])
    return colours, vectors


@torch.no_grad()
def node_information(batch: EvenBatch, h: Tensor) -> Tensor:
    """Each episode's mean L1 norm of the rows of (I − D^(−1/2) A D^(−1/2)) H."""
    scale = batch.degrees.clamp(min=1).rsqrt()
    norms = (h - scale * (batch.adjacency @ (scale * h))).abs().sum(1, keepdim=True)
    return batch.episode_means(norms)


def controller_loss(stop: Tensor, accuracies: Tensor) -> Tensor:
    """−Σ_t ln(1 − p_t) (a_T − a_t − 0.001 (e^(t − 5) − 1)), summed over episodes.

    `stop` holds the logits of p_t and `accuracies` holds a_t, both [t from 5 to T, episodes].
    """
    penalties = STEP_PENALTY * torch.arange(len(stop)).to(stop).expm1()[:, None]
    return -(F.logsigmoid(-stop) * (accuracies[-1] - accuracies - penalties)).sum()
