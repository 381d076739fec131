from dataclasses import replace

import numpy as np
import pytest

from fsbench.data.generated import generate_nodes
from fsbench.data.graphs import Graph, canonical
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import Setting


@pytest.fixture(scope="session")
def dataset():
    """A small graph with isolated nodes, nodes without features, and two validation classes."""
    generated = generate_nodes(classes=(5, 2, 4), nodes=200, features=120, signal=0.6)
    adjacency, features = generated.inputs.adjacency.toarray(), generated.inputs.features.toarray()
    adjacency[::7] = adjacency[:, ::7] = 0
    features[np.arange(0, 200, 11)] = 0
    return replace(generated, inputs=Graph(canonical(adjacency), canonical(features)))


@pytest.fixture(scope="session")
def problem(dataset):
    return Problem(dataset, Setting(way=3, shot=2, query=3, episodes=6), seed=0)
