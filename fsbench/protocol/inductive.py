"""The graph that inductive training sees."""

from collections.abc import Sequence

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph, canonical
from fsbench.errors import UserError

ALREADY_INDUCTIVE = (
    "`inductive` is for node datasets. Graph classification never trains on test graphs anyway."
)


def check_inductive(dataset: Dataset) -> Graph:
    graph = dataset.inputs
    if not isinstance(graph, Graph):
        raise UserError(ALREADY_INDUCTIVE)
    if graph.features_are_edges:
        raise UserError(
            "`inductive` needs features. This graph has none, and those supplied in their place "
            "list each node's neighbours, test nodes included."
        )
    return graph


def without_classes(dataset: Dataset, classes: Sequence[int]) -> Dataset:
    """Their nodes and edges are gone. The other nodes keep their order."""
    graph, kept = check_inductive(dataset), np.flatnonzero(~np.isin(dataset.labels, classes))
    rest = Graph(canonical(graph.adjacency[kept][:, kept]), canonical(graph.features[kept]))
    return Dataset(rest, dataset.labels[kept], dataset.split, dataset.class_names)
