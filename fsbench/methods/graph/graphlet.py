"""The graphlet kernel."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from fsbench.data.cache import cached
from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.graphs.structure import graph_sums, triangle_counts
from fsbench.nn.heads.kernels import CosineKernel, KernelClassifier
from fsbench.nn.ops.sparse import on_host
from fsbench.parameters import Parameters
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training


class Graphlet(GraphMethod):
    """φ(G) counts a graph's sets of three nodes by the subgraph that they induce.

    The source of the published row states neither size, sampling nor normalisation. We count
    size 3 exactly, where the paper samples larger sizes too, and normalise the kernel.
    """

    name = "graphlet"
    title = "Graphlet"
    citation = (
        "Shervashidze et al., Efficient Graphlet Kernels for Large Graph Comparison, AISTATS 2009"
    )
    uses_labels = False
    typical_seconds = 2
    ids_on_host = True

    class Params(Parameters):
        classifier: KernelClassifier = "nearest"

    search_space: ClassVar = {"classifier": ["nearest", "svm"]}

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        (counts,) = cached(graphs, "graphlets", lambda: [graphlet_counts(graphs)])
        # Graphs too small for any graphlet resemble each other, and nothing else.
        self.kernel = CosineKernel(np.column_stack([counts, graphs.node_counts < 3]))

    def embed_examples(self, ids: Tensor) -> Tensor:
        return torch.from_numpy(self.kernel.rows[on_host(ids)].toarray())

    def predict(self, episodes: Episodes) -> Tensor:
        return self.kernel.scores(episodes, self.params.classifier)


def graphlet_counts(graphs: GraphSet) -> np.ndarray:
    """[graphs, 4]: the sets of three nodes that have 0, 1, 2 and 3 edges among them."""
    n, m, d = (x.astype(float) for x in (graphs.node_counts, graphs.edge_counts, graphs.degrees))
    triangles = triangle_counts(graphs)
    paths = graph_sums(graphs, d * (d - 1) / 2) - 3 * triangles
    one_edge = m * (n - 2) - 2 * paths - 3 * triangles
    no_edge = n * (n - 1) * (n - 2) / 6 - one_edge - paths - triangles
    return np.stack([no_edge, one_edge, paths, triangles], axis=1)
