from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.graphs.propagation import power_rows, symmetric
from fsbench.nn.graphs.scaling import SCALINGS, Scaling, scaled
from fsbench.nn.ops.sparse import (
    NON_ZEROS_AT_ONCE,
    bounded_parts,
    gram,
    on_host,
    unit_rows,
    with_values,
)
from fsbench.parameters import Count, Parameters
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range


class Propagate(NodeMethod):
    """A control that learns nothing: cosines to class means of A_sym^hops · TF-IDF(X).

    It has no paper.
    """

    name = "propagate"
    title = "Propagate"
    citation = "A control of fsbench"
    control = True
    uses_labels = False
    typical_seconds = 1
    ids_on_host = True

    class Params(Parameters):
        hops: Count = 2
        feature_scaling: Scaling = "l2"  # after TF-IDF

    search_space: ClassVar = {"feature_scaling": SCALINGS, "hops": Range(0, 5)}

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        self.propagation = symmetric(graph.adjacency)
        self.features = scaled(tf_idf(graph.features), self.params.feature_scaling)
        # For each node, at most how many non-zeros its row has in A^hops, and in A^hops · X.
        steps = self.propagation.sign()
        self.reach, self.width = np.ones(len(graph)), np.diff(self.features.indptr).astype(float)
        for _ in range(self.params.hops):
            self.reach = np.minimum(steps @ self.reach, len(graph))
            self.width = np.minimum(steps @ self.width, graph.feature_count)

    def smoothed(self, nodes: np.ndarray) -> sparse.csr_array:
        blocks = (
            power_rows(self.propagation, self.params.hops, nodes[part]) @ self.features
            for part in bounded_parts(self.reach[nodes], NON_ZEROS_AT_ONCE)
        )
        return unit_rows(sparse.vstack([*blocks], format="csr"), norm=2)

    def embed_examples(self, nodes: Tensor) -> Tensor:
        return torch.from_numpy(self.smoothed(on_host(nodes)).toarray())

    def predict(self, episodes: Episodes) -> Tensor:
        # Propagated rows are much denser than the features, so only some are held at a time.
        sizes = self.width[on_host(episodes.examples)].reshape(len(episodes), -1).sum(1)
        chunks = (episodes[part] for part in bounded_parts(sizes, NON_ZEROS_AT_ONCE))
        return torch.cat([self.by_some_queries(chunk) for chunk in chunks])

    def by_some_queries(self, episodes: Episodes) -> Tensor:
        """For an episode that is too large even alone."""
        sizes = self.width[on_host(episodes.query)].reshape(len(episodes), -1).sum(0)
        queries = (episodes.query[:, part] for part in bounded_parts(sizes, NON_ZEROS_AT_ONCE))
        return torch.cat([self.cosines(replace(episodes, query=some)) for some in queries], dim=1)

    def cosines(self, episodes: Episodes) -> Tensor:
        count, way, shot = episodes.support.shape
        nodes, places = np.unique(on_host(episodes.examples), return_inverse=True)
        z = self.smoothed(nodes)
        # z·p_c, [episodes, examples, way], where p_c is the mean support vector of class c
        products = gram(z[places], count, way * shot, self.device).unflatten(2, (way, shot)).mean(3)
        support, query = episodes.separate(products)
        lengths = support.mean(2).diagonal(dim1=1, dim2=2).clamp(min=1e-12).sqrt()  # ‖p_c‖
        return query / lengths[:, None]


def tf_idf(features: sparse.csr_array) -> sparse.csr_array:
    """Features with negative values are no counts of words, and stay as they are."""
    if (features.data < 0).any():
        return features
    nodes, words = features.shape
    idf = np.log((1 + nodes) / (1 + np.bincount(features.indices, minlength=words))) + 1
    return with_values(features, features.data * idf[features.indices])
