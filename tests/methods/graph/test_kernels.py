from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from fsbench.methods.fitting import fitted
from fsbench.methods.graph.graphlet import Graphlet, graphlet_counts
from fsbench.methods.graph.wl import WL
from fsbench.nn.heads.kernels import CosineKernel
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import mean_accuracy
from fsbench.protocol.setting import Setting
from tests.plain.graphs import awkward_problem, dense_graphs, plain_colours, random_graphs


def plain_graphlets(adjacency):
    triples = combinations(range(len(adjacency)), 3)
    return Counter(adjacency[np.ix_(triple, triple)].sum() // 2 for triple in triples)


def plain_wl_features(graphs):
    rounds = plain_colours(graphs, graphs.degrees, rounds=2)
    return [
        Counter(colour for colours in rounds for colour in colours[start:end])
        for start, end in pairwise(graphs.offsets)
    ]


def plain_graphlet_features(graphs):
    return [plain_graphlets(one) or Counter(["too small"]) for one in dense_graphs(graphs)]


def cosine(left, right):
    def dot(a, b):
        return sum(count * b[key] for key, count in a.items())

    return dot(left, right) / (dot(left, left) * dot(right, right)) ** 0.5


def test_graphlet_counts_match_enumeration():
    graphs = random_graphs(40)
    expected = [[plain_graphlets(one)[edges] for edges in range(4)] for one in dense_graphs(graphs)]
    assert graphlet_counts(graphs).tolist() == expected


@pytest.mark.parametrize(
    ("method", "params", "plain_features"),
    [(WL, {"rounds": 2}, plain_wl_features), (Graphlet, {}, plain_graphlet_features)],
)
def test_a_class_scores_its_largest_normalised_kernel_value(method, params, plain_features):
    problem = awkward_problem()
    phi, episodes = plain_features(problem.dataset.inputs), problem.test_episodes.episodes
    expected = [
        [[max(cosine(phi[q], phi[s]) for s in row) for row in support] for q in query]
        for support, query in zip(episodes.support, episodes.query, strict=True)
    ]
    scores = fitted(method, method.Params(**params), problem).evaluate(episodes)
    assert_allclose(scores, expected, atol=1e-9)


def test_equally_near_supports_have_equal_chances():
    count = 400
    support = torch.tensor([[0, 0, 0], [0, 1, 1]]).expand(count, -1, -1)
    episodes = Episodes(support, torch.zeros(count, 1, dtype=int), torch.arange(count))
    winners = CosineKernel(np.eye(2)).scores(episodes, "nearest").argmax(2)
    assert winners.float().mean() == pytest.approx(1 / 4, abs=0.06)


@pytest.mark.parametrize("way", [2, 3])
def test_support_vector_machine_recognises_separate_classes(way):
    classes = torch.arange(way)
    episodes = Episodes(
        classes.view(1, way, 1).expand(1, way, 2), classes.flip(0)[None], classes[:1]
    )
    scores = CosineKernel(np.eye(way) + 0.1).scores(episodes, "svm")
    assert scores.argmax(2).tolist() == episodes.query.tolist()


@pytest.mark.parametrize(("method", "expected"), [(WL, 0.648), (Graphlet, 0.663)])
def test_letter_high_agrees_with_an_independent_implementation(method, expected, real_dataset):
    problem = Problem(real_dataset("letter-high"), Setting(way=4, shot=5, query=10), seed=0)
    accuracy = mean_accuracy(
        fitted(method, method.Params(), problem).evaluate, problem.test_episodes
    )
    assert accuracy == pytest.approx(expected, abs=0.02)
