import numpy as np
from numpy.testing import assert_allclose

from fsbench.methods.fitting import fitted
from fsbench.methods.graph.graph_size import GraphSize
from fsbench.methods.graph.graph_stats import GraphStats, statistics
from tests.plain.graphs import awkward_problem, graph_set


def test_statistics_of_small_graphs():
    triangle_with_tail_and_loner = 5, [(0, 1), (1, 2), (2, 0), (2, 3)]
    neighbour_degree = (2.5 + 2.5 + 5 / 3 + 3 + 0) / 5
    logs = np.log([5, 2, 1 + 8, 1 + 1, 1 + 3, 1 + 2, 1 + neighbour_degree, 1 + 1])
    expected = [[*logs, 8 / 5, 4 / 5, 3 / 5, 1 / 5, 2 / 5, 1 / 5, 0, 0], np.eye(16)[9]]
    assert_allclose(statistics(graph_set(triangle_with_tail_and_loner, (1, []))), expected)


def mahalanobis_scores(x, precision, episodes):
    gaps = x[episodes.query.numpy()][:, :, None] - x[episodes.support.numpy()].mean(2)[:, None]
    return -np.einsum("eqwi,ij,eqwj->eqw", gaps, precision, gaps)


def test_graph_size_scales_by_the_training_graphs_alone():
    problem = awkward_problem()
    graphs, episodes = problem.dataset.inputs, problem.test_episodes.episodes
    x = np.log([graphs.node_counts, 1 + 2 * graphs.edge_counts]).T
    precision = np.diag(1 / x[problem.dataset.labels < 4].var(0))
    scores = fitted(GraphSize, GraphSize.Params(), problem).evaluate(episodes)
    assert_allclose(scores, mahalanobis_scores(x, precision, episodes), atol=1e-9)


def test_graph_stats_whitens_by_the_training_classes_alone():
    problem = awkward_problem()
    labels, episodes = problem.dataset.labels, problem.test_episodes.episodes
    x = statistics(problem.dataset.inputs)
    x /= x[labels < 4].std(0)
    within = sum(np.cov(x[labels == label].T) for label in range(4)) / 4
    expected = mahalanobis_scores(x, np.linalg.inv(within + 0.01 * np.eye(16)), episodes)
    assert_allclose(fitted(GraphStats, GraphStats.Params(), problem).evaluate(episodes), expected)
