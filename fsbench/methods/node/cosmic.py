from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from scipy.special import expit
from torch import Tensor, nn

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.neighbours import NOBODY, nearest_by_walks
from fsbench.nn.graphs.propagation import receptive_field, symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.graphs.subgraphs import induce, selection
from fsbench.nn.heads.losses import contrastive_loss
from fsbench.nn.heads.probe import probe_scores
from fsbench.nn.meta.training import TrainingParameters, train
from fsbench.nn.ops.sparse import distinct, on_host, to_device
from fsbench.parameters import Count, Size
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training

RESTART, WALK_STEPS = 0.15, 10
PARTNER_WAY, PARTNER_SHOT = 5, 5
MIXING = 10 * expit(-1), 1.0  # of the Beta distribution
TEMPERATURE = 0.07


class COSMIC(NodeMethod):
    """A GCN on each node's PageRank subgraph, trained by contrast, and read by a logistic probe.

    It follows the released code, which takes one optimisation step per episode and mixes subgraphs
    without regard to their similarity. That code also trains on test classes; this one does not.
    Supports are mixed in turn, mixed classes get labels of their own, and a row that is padding in
    both subgraphs is left out of their mixture. The PageRank is approximated.
    """

    name = "cosmic"
    title = "COSMIC"
    citation = "Wang et al., Contrastive Meta-Learning for Few-shot Node Classification, KDD 2023"
    typical_seconds = 8
    ids_on_host = True

    class Params(TrainingParameters):
        steps: Count = 2000
        validate_every: Size = 10
        patience: Count = 10
        width: Size = 1024
        subgraph_size: Size = 20
        feature_scaling: Scaling = "none"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "width": [256, 512, 1024],
        "subgraph_size": [5, 10, 20],
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        self.graph = replace(graph, features=scaled(graph.features, self.params.feature_scaling))
        self.members = subgraph_members(graph, self.params.subgraph_size)
        self.encoder = Affine(graph.feature_count, self.params.width, "glorot")
        self.activation = nn.PReLU(self.params.width)
        train(self, self.loss, training, self.params)

    def embed(self, x: sparse.csr_array, propagation: sparse.csr_array) -> Tensor:
        h = self.encoder(*to_device(self.device, x, propagation))
        return F.normalize(self.activation(h))

    def propagation(self, members: np.ndarray) -> sparse.csr_array:
        """A_sym within each subgraph, with a row and a column for each entry of `members`."""
        owners = np.arange(len(members)).repeat(members.shape[1])
        return symmetric(induce(self.graph.adjacency, members.ravel(), owners))

    def features(self, members: np.ndarray) -> sparse.csr_array:
        return selection(members.ravel(), len(self.graph)) @ self.graph.features

    def loss(self, training: Training) -> Tensor:
        real = self.members[on_host(training.episodes().episodes.support)]  # [supports, size]
        drawn = draw_partners(training)
        partners = self.members[drawn.ravel()]  # [partners, size]
        mixed_in = np.resize(real, partners.shape)
        lam = training.rng.beta(*MIXING, size=(partners.size, 1)).astype(np.float32)
        mixed = lam * self.features(mixed_in) + (1 - lam) * self.features(partners)

        x = sparse.vstack([self.features(real), mixed], "csr")
        h = self.embed(x, self.propagation(np.vstack([real, partners])))
        h = h.unflatten(0, (-1, self.params.subgraph_size))  # [subgraphs, size, width]
        present = np.vstack([real != NOBODY, (mixed_in != NOBODY) | (partners != NOBODY)])
        shares = torch.as_tensor(present / present.sum(1, keepdims=True)).to(h)
        z, s = h[:, 0], (shares[:, None] @ h).squeeze(1)

        class_sizes = [training.shot] * training.way + [PARTNER_SHOT] * len(drawn)
        labels = torch.repeat_interleave(torch.tensor(class_sizes)).to(self.device)
        return contrastive_loss(torch.cat([z, s]), labels.repeat(2), TEMPERATURE)

    def embed_examples(self, ids: Tensor) -> Tensor:
        nodes, places = distinct(ids)
        members = self.members[nodes]
        # Only the centres' rows are wanted, and all copies of a node can share one product with W.
        centres = self.propagation(members)[:: self.params.subgraph_size]
        centres = centres @ selection(members.ravel(), len(self.graph))
        sources, (block,) = receptive_field(centres, 1, np.arange(len(nodes)))
        return self.embed(self.graph.features[sources], block)[torch.from_numpy(places)]

    def predict(self, episodes: Episodes) -> Tensor:
        return probe_scores(*episodes.separate(self.embed_examples(episodes.examples)))


def subgraph_members(graph: Graph, size: int) -> np.ndarray:
    """[nodes, size]: each node, and then those with the most personalised PageRank per degree."""
    # WALK_STEPS rounds of x ← RESTART e_v + (1 − RESTART) P x from e_v, written as one sum
    weights = (1 - RESTART) ** np.arange(WALK_STEPS + 1)
    weights[:-1] *= RESTART
    others = nearest_by_walks(graph, weights, power=1.0, count=size - 1)
    return np.column_stack([np.arange(len(graph)), others])


def draw_partners(training: Training) -> np.ndarray:
    """[classes, PARTNER_SHOT], from all training classes if there are fewer than PARTNER_WAY."""
    classes = training.rng.permutation(training.class_count)[:PARTNER_WAY]
    groups = (training.examples[training.labels == label] for label in classes)
    return np.stack([np.resize(training.rng.permutation(group), PARTNER_SHOT) for group in groups])
