from typing import Annotated, ClassVar

import torch
from pydantic import Field
from scipy import sparse
from torch import Tensor, nn

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.propagation import receptive_field, scaled_by_degrees, with_self_loops
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.graphs.subgraphs import Subgraphs
from fsbench.nn.heads.losses import query_loss
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.nn.meta.adaptation import AdaptationParameters, Learners
from fsbench.nn.meta.training import train
from fsbench.nn.ops.sparse import SparseMatrix, on_host
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range

MOST_NODES = 1000  # a larger subgraph is sampled
Propagation = SparseMatrix | None


class GMeta(NodeMethod):
    """First-order MAML on the prototype rule, with each node embedded from its own subgraph.

    The model is the official one. Its radius, width, self-loops and inner steps are those of the
    port by TEG's first author, which made one subgraph of all queries and so was transductive.
    """

    name = "g-meta"
    title = "G-Meta"
    citation = "Huang and Zitnik, Graph Meta Learning via Local Subgraphs, NeurIPS 2020"
    typical_seconds = 4
    ids_on_host = True

    class Params(AdaptationParameters):
        steps: Count = 500
        validate_every: Size = 10
        patience: Count = 10
        episodes_per_step: Size = 8
        inner_steps: Size = 10
        inner_lr: Weight = 0.001
        width: Size = 50
        radius: Annotated[int, Field(ge=1, le=2)] = 1  # also the number of convolutions
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "inner_lr": Range(0.001, 1, log=True),
        "inner_steps": Range(5, 40, log=True),
        "width": [50, 128, 256],
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        width = self.params.width
        self.adjacency = with_self_loops(graph.adjacency)
        self.features = scaled(graph.features, self.params.feature_scaling)
        self.sampling_seed = int(training.rng.integers(2**62))
        inputs = [graph.feature_count, width][: self.params.radius]
        self.convolutions = nn.ModuleList(Affine(size, width, "glorot") for size in inputs)
        self.projection = Affine(width, training.way, "kaiming")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        return query_loss(self.predict, training.episodes(self.params.episodes_per_step))

    def embed_examples(self, nodes: Tensor) -> Tensor:
        """The last convolution's output, before an episode adapts it."""
        x, blocks = self.propagated(nodes)
        h = self.convolutions[0](SparseMatrix(x, self.device)).relu()
        if self.params.radius == 1:
            return h
        return self.convolutions[1](h, SparseMatrix(blocks[1], self.device)).relu()

    def predict(self, episodes: Episodes) -> Tensor:
        # With two convolutions, the first has a different number of rows in each episode.
        size = 25 if self.params.radius == 1 else 1
        return torch.cat([self.solve(chunk) for chunk in episodes.split(size)])

    def solve(self, episodes: Episodes) -> Tensor:
        params, (_, way, shot) = self.params, episodes.support.shape
        start, to_supports, to_queries = self.learners(episodes)

        def support_scores(y: Tensor, *weights: Tensor) -> Tensor:
            z = embed(y, to_supports, *weights)  # [episodes, way * shot, training way]
            return prototype_scores(z.unflatten(1, (way, shot)), z)

        # As in the released code, the prototypes are one step older than the queries' embeddings.
        older = start.adapted(support_scores, params.inner_steps - 1, params.inner_lr)
        newer = older.adapted(support_scores, 1, params.inner_lr)
        support = embed(older.support, to_supports, *older.weights).unflatten(1, (way, shot))
        return prototype_scores(support, embed(newer.query, to_queries, *newer.weights))

    def propagated(self, nodes: Tensor) -> tuple[sparse.csr_array, list[sparse.csr_array]]:
        """The first convolution's inputs, and each convolution's block, in the nodes' subgraphs."""
        radius, centres = self.params.radius, on_host(nodes)
        local = Subgraphs.around(centres, self.adjacency, radius, MOST_NODES, self.sampling_seed)
        copies, blocks = receptive_field(scaled_by_degrees(local.edges), radius, local.centres)
        # Propagating before the first linear map gives the same result, and makes it a plain layer.
        return blocks[0] @ self.features[local.nodes[copies]], blocks

    def learners(self, episodes: Episodes) -> tuple[Learners, Propagation, Propagation]:
        """The network before it adapts, and its second propagation for supports and for queries."""
        radius, supports = self.params.radius, episodes.support[0].numel()
        x, blocks = self.propagated(episodes.examples)
        layers = [*self.convolutions, self.projection]
        if radius == 1:
            return Learners.of(layers, x, len(episodes), supports), None, None
        support_rows = int(blocks[1][:supports].indices.max()) + 1
        return (
            Learners.of(layers, x, 1, support_rows),
            SparseMatrix(blocks[1][:supports, :support_rows], self.device),
            SparseMatrix(blocks[1][supports:, support_rows:], self.device),
        )


def embed(y: Tensor, propagation: Propagation, *weights: Tensor) -> Tensor:
    """The network from its first linear map, y, on. A second convolution takes one episode only."""
    *convolution, w, b = weights
    h = y.relu()  # [episodes, rows, width]
    if propagation is not None:
        w_2, b_2 = convolution
        h = (propagation @ h[0] @ w_2 + b_2).relu()
    return torch.baddbmm(b, h, w)
