"""Generated features that are dense and signed, as a text model's are."""

from dataclasses import replace

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph, canonical
from fsbench.nn.ops.sparse import unit_rows


def with_dense_features(dataset: Dataset, width: int = 384) -> Dataset:
    """A random projection of its own, in rows of length 1."""
    graph = dataset.inputs
    projection = np.random.default_rng(0).normal(size=(graph.feature_count, width))
    features = unit_rows(canonical(graph.features @ projection), norm=2)
    return replace(dataset, inputs=Graph(graph.adjacency, features))
