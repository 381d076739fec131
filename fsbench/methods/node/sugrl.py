from typing import ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.propagation import receptive_field, symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.heads.probe import probe_scores
from fsbench.nn.meta.training import TrainingParameters, train
from fsbench.nn.ops.distances import shuffled_distances
from fsbench.nn.ops.sparse import SparseMatrix, distinct, sparse_dropout, to_device
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range

INPUT_DROPOUT, DROPOUT = 0.3, 0.2
NEIGHBOURS, NEGATIVES = 5, 4
MARGIN, UPPER_MARGIN = 0.8, 1.0
MARGIN_WEIGHT = 10


class SUGRL(NodeMethod):
    """An MLP, trained without labels to keep a node nearer to its neighbours than to other nodes.

    Its propagated output is frozen and read by a logistic probe, as by Tan et al. (LoG 2022), whose
    settings for Cora-full these are. Their code defaults to a supervised variant, and tests the
    last embeddings, not the best.
    """

    name = "sugrl"
    title = "SUGRL"
    citation = "Mo et al., Simple Unsupervised Graph Representation Learning, AAAI 2022"
    uses_labels = False
    typical_seconds = 40
    ids_on_host = True

    class Params(TrainingParameters):
        lr: Weight = 0.005
        weight_decay: Weight = 5e-5
        validate_every: Size = 10
        patience: Count = 10
        width: Size = 128  # the hidden layer is four times as wide
        batch_size: Size | None = None  # nodes in a step's loss, if not all as in the paper
        feature_scaling: Scaling = "l1"

    search_space: ClassVar = {
        "feature_scaling": SCALINGS,
        "lr": Range(0.0005, 0.02, log=True),
        "weight_decay": Range(1e-7, 1e-3, log=True),
        "width": [64, 128],
    }

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        width = self.params.width
        self.features = scaled(graph.features, self.params.feature_scaling)
        self.propagation = SparseMatrix(symmetric(graph.adjacency), self.device)
        self.hidden = Affine(graph.feature_count, 4 * width, "glorot")
        self.output = Affine(4 * width, width, "glorot")
        self.turn = 0
        train(self, self.loss, training, self.params)

    def mlp(self, x: sparse.csr_array) -> Tensor:
        if self.training:
            x = sparse_dropout(x, INPUT_DROPOUT)
        return self.output(self.hidden(SparseMatrix(x, self.device)).relu_())

    def loss(self, training: Training) -> Tensor:
        x, propagation, own = self.batch(training.rng)
        h = self.mlp(x)  # [the batch's nodes and their neighbours, width]
        a = h if own is None else h.index_select(0, own)
        p = propagation @ F.dropout(h, DROPOUT, self.training)
        shuffles = np.stack([training.rng.permutation(len(a)) for _ in range(NEGATIVES)])
        mean, negatives = to_device(
            self.device, rotating_mean(propagation.matrix, self.turn), shuffles
        )
        self.turn += 1
        to_p, to_r = ((a - positive).norm(dim=1) for positive in (p, mean @ h))
        to_negatives = shuffled_distances(a, negatives)
        too_near = (to_p - to_negatives + MARGIN).relu() + (to_r - to_negatives + MARGIN).relu()
        too_far = (to_negatives - to_p.detach() - UPPER_MARGIN).relu()  # [NEGATIVES, nodes]
        # The first term averages over nodes and the second sums, as in the released code.
        return MARGIN_WEIGHT * too_near.mean(1).sum() + self.features.shape[0] * too_far.mean()

    def batch(
        self, rng: np.random.Generator
    ) -> tuple[sparse.csr_array, SparseMatrix, Tensor | None]:
        """The features that a step reads, their propagation, and which rows are its own nodes."""
        size, count = self.params.batch_size, self.features.shape[0]
        if size is None or size >= count:
            return self.features, self.propagation, None
        nodes = rng.choice(count, size, replace=False)
        sources, (block,) = receptive_field(self.propagation.matrix, 1, nodes)
        propagation, own = to_device(self.device, block, np.searchsorted(sources, nodes))
        return self.features[sources], propagation, own

    def embed_examples(self, ids: Tensor) -> Tensor:
        nodes, places = distinct(ids)
        sources, (block,) = receptive_field(self.propagation.matrix, 1, nodes)
        p = SparseMatrix(block, self.device) @ self.mlp(self.features[sources])
        return F.normalize(p)[torch.from_numpy(places)]

    def predict(self, episodes: Episodes) -> Tensor:
        return probe_scores(*episodes.separate(self.embed_examples(episodes.examples)))


def rotating_mean(looped: sparse.csr_array, turn: int) -> sparse.csr_array:
    """Row i averages NEIGHBOURS of the columns in row i of `looped`, going round from `turn`."""
    places = (turn + np.arange(NEIGHBOURS)) % np.diff(looped.indptr)[:, None]
    members = looped.indices[looped.indptr[:-1, None] + places].ravel()
    shares = np.full(len(members), 1 / NEIGHBOURS, np.float32)
    starts = np.arange(0, len(members) + 1, NEIGHBOURS)
    return sparse.csr_array((shares, members, starts), looped.shape)
