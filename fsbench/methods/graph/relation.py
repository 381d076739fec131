"""A relation network on a GIN."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.encoders.gin import EMBEDDING_WIDTH, GIN
from fsbench.nn.graphs.colours import Features
from fsbench.nn.meta.training import EpisodicParameters, keep_best
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training

HIDDEN_WIDTH = 128
LARGEST_GRADIENT = 0.5


class RelationModule(nn.Module):
    """w₂ · ReLU(W₁ [c_n ; z_q] + b₁) + b₂, for every query q and class n."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * EMBEDDING_WIDTH, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH, 1)

    def forward(self, c: Tensor, z: Tensor) -> Tensor:
        """[episodes, way, width] and [episodes, queries, width] to [episodes, queries, way]."""
        for_class, for_query = self.hidden.weight.chunk(2, dim=1)
        hidden = (
            F.linear(c, for_class, self.hidden.bias)[:, None] + F.linear(z, for_query)[:, :, None]
        )
        return self.output(hidden.relu()).squeeze(-1)


class Relation(GraphMethod):
    """A learned relation r(q, n) is regressed on whether query q belongs to class n.

    This is the paper's method with vectors for image maps, and not the baseline released with
    FAITH, in which a query meets only one prototype. c_n is the supports' mean, not their sum.
    Embeddings are layer-normalised, since sums over nodes would saturate the sigmoid.
    """

    name = "relation"
    title = "Relation"
    version = 2
    citation = "Sung et al., Learning to Compare: Relation Network for Few-Shot Learning, CVPR 2018"
    typical_seconds = 20
    ids_on_host = True

    class Params(EpisodicParameters):
        features: Features = "degree"

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        self.encoder, self.relation = GIN(graphs, self.params.features), RelationModule()
        self.to(self.device)
        optimizer = torch.optim.Adam(
            self.parameters(), self.params.lr, weight_decay=self.params.weight_decay, fused=True
        )

        def step() -> None:
            optimizer.zero_grad()
            loss = self.loss(training)
            loss.backward()
            training.log("loss", loss)
            for part in self.encoder, self.relation:
                nn.utils.clip_grad_norm_(part.parameters(), LARGEST_GRADIENT)
            optimizer.step()

        keep_best(self, step, training, self.params)

    def loss(self, training: Training) -> Tensor:
        batch = training.episodes()
        r = self.predict(batch.episodes).sigmoid()
        return F.mse_loss(r, F.one_hot(batch.answers, training.way).to(r))

    def embed_examples(self, ids: Tensor) -> Tensor:
        return F.layer_norm(self.encoder(ids), [EMBEDDING_WIDTH])

    def predict(self, episodes: Episodes) -> Tensor:
        """The relations before their sigmoid, whose rounding would tie them."""
        support, query = episodes.separate(self.embed_examples(episodes.examples))
        return self.relation(support.mean(2), query)
