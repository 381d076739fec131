"""A control: how far sixteen classical statistics of a graph go."""

import numpy as np
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from fsbench.data.cache import cached
from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.graphs.structure import graph_sums, standardised, triangle_counts
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training

RIDGE = 0.01


class GraphStats(GraphMethod):
    """The prototype rule on statistics, whitened by the training classes' mean covariance.

    It has no paper. One statistic is the number of triangles, which on TRIANGLES is the label.
    """

    name = "graph-stats"
    title = "Graph stats"
    citation = "A control of fsbench"
    control = True
    typical_seconds = 0.2

    def fit(self, graphs: GraphSet, training: Training) -> None:
        (raw,) = cached(graphs, "statistics", lambda: [statistics(graphs)])
        x = standardised(raw, training.pool)  # [graphs, 16]
        classes = [training.examples[training.labels == c] for c in range(training.class_count)]
        within = np.mean([np.cov(x[members].T) for members in classes if len(members) > 1], axis=0)
        variances, axes = np.linalg.eigh(within)
        self.embeddings = torch.as_tensor(x @ axes / np.sqrt(variances + RIDGE), device=self.device)

    def embed_examples(self, ids: Tensor) -> Tensor:
        return self.embeddings[ids]

    def predict(self, episodes: Episodes) -> Tensor:
        return prototype_scores(self.embeddings[episodes.support], self.embeddings[episodes.query])


def statistics(graphs: GraphSet) -> np.ndarray:
    """[graphs, 16]."""
    n, m, degrees = graphs.node_counts, graphs.edge_counts, graphs.degrees
    starts, ends = graphs.offsets[:-1], graphs.offsets[1:]

    _, component = connected_components(graphs.adjacency, directed=False)
    _, first_nodes, component_sizes = np.unique(component, return_index=True, return_counts=True)
    components = np.bincount(graphs.graph_of_node[first_nodes])
    largest_component = np.maximum.reduceat(component_sizes[component], starts)

    ascending = degrees[np.lexsort((degrees, graphs.graph_of_node))]
    largest, second = ascending[ends - 1], np.where(n > 1, ascending[np.maximum(ends - 2, 0)], 0)
    neighbour_degree = graph_sums(graphs, graphs.adjacency @ degrees / np.maximum(degrees, 1)) / n
    cycles = m - n + components

    counts = [2 * m, triangle_counts(graphs), largest, second, neighbour_degree, cycles]
    ratios = [2 * m / n, largest_component / n, largest / n]
    shares = [graph_sums(graphs, np.minimum(degrees, 5) == degree) / n for degree in range(1, 6)]
    return np.stack([np.log(n), np.log(components), *np.log1p(counts), *ratios, *shares], axis=1)
