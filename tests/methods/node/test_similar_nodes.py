"""The nodes that NaQ and COSMIC find, against dense and exact computations."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from fsbench.data.graphs import Graph
from fsbench.errors import Infeasible
from fsbench.methods.fitting import fitted
from fsbench.methods.node.cosmic import subgraph_members
from fsbench.methods.node.naq import NaQ, most_similar
from fsbench.nn.graphs import neighbours
from fsbench.nn.graphs.neighbours import NOBODY
from fsbench.protocol.problem import Problem

NO_EDGES = np.empty((2, 0), int)


@pytest.fixture(scope="module")
def graph():
    """A sparse random part with a hub, a triangle and isolated nodes. Some cosines are negative."""
    rng = np.random.default_rng(0)
    hub = np.stack([np.zeros(40, int), np.arange(1, 41)])
    edges = np.hstack([rng.integers(290, size=(2, 600)), hub, [[290, 291, 292], [291, 292, 290]]])
    return Graph.from_edges(*edges, rng.normal(size=(300, 60)) * (rng.random((300, 60)) < 0.04))


def exact_diffusion(graph):
    scale = graph.degrees.clip(min=1) ** -0.5
    t = scale[:, None] * graph.adjacency.toarray() * scale
    return 0.1 * np.linalg.inv(np.eye(len(graph)) - 0.9 * t)


def exact_pagerank(graph):
    degrees = graph.degrees.clip(min=1)
    x = starts = np.eye(len(graph))
    for _ in range(10):
        x = 0.15 * starts + 0.85 * (graph.adjacency.toarray() / degrees) @ x
    return x.T / degrees


def assert_most_similar(found, similarities, rtol):
    """Compares similarities and not ids, since near-equal nodes may swap places."""
    np.fill_diagonal(similarities, 0)
    expected = -np.sort(-similarities.clip(min=0), axis=1)[:, : found.shape[1]]
    assert ((found == NOBODY) == (expected < 1e-12)).all()
    assert all(len(set(row[row != NOBODY])) == (row != NOBODY).sum() for row in found)
    actual = np.where(found == NOBODY, 0, np.take_along_axis(similarities, found, axis=1))
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=1e-7)


@pytest.mark.parametrize("count", [3, 10])
def test_features_give_the_largest_cosines(graph, count):
    cosines = cosine_similarity(graph.features.toarray())
    assert_most_similar(most_similar(graph, "features", count), cosines, rtol=1e-5)


def test_comparing_only_nodes_that_share_a_word_breaks_ties_alike(monkeypatch):
    words = np.random.default_rng(0).random((900, 200)) < 0.01
    graph, found = Graph.from_edges(*NO_EDGES, words), []
    monkeypatch.setattr(neighbours, "cached", lambda graph, name, search: search())
    for most_shared in (0, 1):
        monkeypatch.setattr(neighbours, "MOST_SHARED", most_shared)
        found.append(most_similar(graph, "features", 10))
    assert_most_similar(found[1], cosine_similarity(words), rtol=1e-5)
    assert (found[0] == found[1]).all()


@pytest.mark.parametrize(("tolerance", "rtol"), [(0, 1e-4), (neighbours.TOLERANCE, 0.01)])
def test_walks_give_the_largest_entries_of_the_exact_matrices(graph, tolerance, rtol, monkeypatch):
    monkeypatch.setattr(neighbours, "TOLERANCE", tolerance)
    assert_most_similar(most_similar(graph, "diffusion", 10), exact_diffusion(graph), rtol)
    members = subgraph_members(graph, 20)
    assert (members[:, 0] == np.arange(len(graph))).all()
    assert_most_similar(members[:, 1:], exact_pagerank(graph), rtol)


def test_more_can_be_asked_for_than_there_are_nodes():
    path = Graph.from_edges(np.array([0, 1]), np.array([1, 2]), np.ones((3, 1)))
    assert most_similar(path, "diffusion", 4)[0].tolist() == [1, 2, NOBODY, NOBODY]


def test_without_edges_subgraphs_are_single_nodes_and_diffusion_is_infeasible(problem):
    edgeless = Graph.from_edges(*NO_EDGES, problem.dataset.inputs.features)
    assert (subgraph_members(edgeless, 5)[:, 1:] == NOBODY).all()
    problem = Problem(replace(problem.dataset, inputs=edgeless), problem.setting, problem.seed)
    with pytest.raises(Infeasible, match="resemble any other by diffusion"):
        fitted(NaQ, NaQ.Params(similarity="diffusion"), problem)
