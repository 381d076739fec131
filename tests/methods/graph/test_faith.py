from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from torch.testing import assert_close

from fsbench.methods.fitting import fitted
from fsbench.methods.graph import faith
from fsbench.methods.graph.faith import FAITH, Hierarchy
from fsbench.nn.heads.similarity_graph import Joining
from fsbench.protocol.problem import Problem
from tests.plain.graphs import awkward_problem

PROBLEM = awkward_problem()
PAPER = {"classifier": "bilinear", "adjacency": "gcn", "alpha": 1.0}
FORMS = [{}, PAPER, {"classifier": "euclidean"}, {"hierarchy": False}, {"support_tasks": 0}]


def trained(problem=PROBLEM, **params):
    return fitted(
        FAITH, FAITH.Params(**{"steps": 3, "support_tasks": 2} | params), problem
    ).double()


def affine(linear, rows):
    return np.array(rows) @ linear.weight.detach().numpy().T + linear.bias.detach().numpy()


def leaky(x):
    return np.maximum(x, 0.01 * x)


def propagate(linear, rows, classes, joining):
    """Â Linear(Z), one entry of A at a time. A row without a class has None."""
    a = np.zeros((len(rows), len(rows)))
    for i, j in np.ndindex(a.shape):
        a[i, j] = rows[i] @ rows[j] / np.linalg.norm(rows[i]) / np.linalg.norm(rows[j])
        a[i, j] += classes[i] is not None and classes[i] == classes[j]
    if joining.form == "threshold":
        weights = np.exp(a) * (a > joining.threshold)
        return weights / weights.sum(1, keepdims=True) @ affine(linear, rows)
    a = np.maximum(a, 0) + np.eye(len(a))
    scale = np.diag(a.sum(1) ** -0.5)
    return scale @ a @ scale @ affine(linear, rows)


def expected_level(level, rows, classes):
    out = propagate(level.linear, rows, classes, level.joining)
    return leaky(out[:, :-1]), out[:, -1]


def spread_rows(width):
    """Cosines above the threshold, below it and below zero. The last row repeats the first."""
    angles = np.array([0.0, 0.3, 1.0, 2.5, 0.5, 0.0])
    return np.pad(np.stack([np.cos(angles), np.sin(angles)], 1), [(0, 0), (0, width - 2)]) * 3


@pytest.mark.parametrize(
    "form", [Joining("threshold", 0.8), Joining("threshold", 0.9), Joining("gcn", 0)]
)
@torch.no_grad()
def test_each_level_follows_its_equations(form):
    torch.manual_seed(0)
    levels = Hierarchy(form).double().eval()
    z_s, z_p = spread_rows(512), spread_rows(300)

    classes, forms = torch.tensor([[-1, 0, 1, 0, -1, -1], [0, 1, 2, 3, 4, 0]])
    h_s, g_s = levels.samples(torch.tensor(z_s), classes, forms)
    h, g = expected_level(levels.sample_level, z_s, [None, 0, 1, 0, None, None])
    assert_allclose(h_s, h)
    assert_allclose(g_s[:, 0], g)

    h_p, g_p = levels.prototypes(torch.tensor(z_p), torch.tensor([0, 1, 2, 0, 1, 3]))
    h, g = expected_level(levels.prototype_level, z_p, [0, 1, 2, 0, 1, 3])
    assert_allclose(h_p, h)
    assert_allclose(g_p[:, 0], g)

    h_t = leaky(propagate(levels.task_level, z_p, [None] * 6, form))
    assert_allclose(levels.tasks(torch.tensor(z_p)), h_t)


def expected_scores(model, z, tasks):
    """The first task's scores. A task is (classes, each class's support ids, query ids)."""
    params, levels = model.params, model.levels
    ids, known, prototype_rows, task_rows = [], [], [], []
    for classes, support, query in tasks:
        task_rows.append([len(prototype_rows) + row for row in range(len(classes))])
        for label, members in zip(classes, support, strict=True):
            prototype_rows.append([len(ids) + row for row in range(len(members))])
            ids, known = ids + members, known + [label] * len(members)
        ids, known = ids + query, known + [None] * len(query)

    if params.hierarchy:
        h_s, g_s = expected_level(levels.sample_level, z[ids], known)
        z_p = np.array([softmax(g_s[rows]) @ h_s[rows] for rows in prototype_rows])
        h_p, g_p = expected_level(
            levels.prototype_level, z_p, [known[r[0]] for r in prototype_rows]
        )
        z_t = [softmax(g_p[rows]) @ h_p[rows] for rows in task_rows]
        t = leaky(propagate(levels.task_level, z_t, [None] * len(tasks), levels.joining))[0]
    else:
        h_s = affine(levels.linear, z[ids])
        h_p = z_p = np.array([h_s[rows].mean(0) for rows in prototype_rows])
        t = h_p[task_rows[0]].mean(0)

    def one_score(s, c):
        if params.classifier == "bilinear":
            return s @ model.bilinear.weight.numpy() @ (h_p[c] * t)
        return -((expit(t) if params.classifier == "distance" else 1) * (s - z_p[c]) ** 2).sum()

    queries = h_s[known.index(None) :][: len(tasks[0][2])]
    return [[one_score(s, c) for c in task_rows[0]] for s in queries]


def record_support_tasks(model, monkeypatch):
    """The list to which each draw of support tasks is added."""
    drawn, draw = [], model.support_tasks
    monkeypatch.setattr(
        model, "support_tasks", lambda *args: drawn.append(draw(*args)) or drawn[-1]
    )
    return drawn


@pytest.mark.parametrize("way", [3, 2])
@pytest.mark.parametrize("form", FORMS, ids=str)
@torch.no_grad()
def test_scores_follow_the_equations(form, way, monkeypatch):
    with torch.enable_grad():
        model = trained(**form).eval()
    episode = PROBLEM.test_episodes.episodes[:1]
    episode = replace(episode, support=episode.support[:, :way])
    drawn = record_support_tasks(model, monkeypatch)
    scores = model.evaluate(episode)

    parts = drawn[0].classes, drawn[0].episodes.support, drawn[0].episodes.query
    current = "abc"[:way], episode.support[0].tolist(), episode.query[0].tolist()
    tasks = [current, *zip(*(part.tolist() for part in parts), strict=True)]
    assert_allclose(
        scores[0], expected_scores(model, model.encoder(torch.arange(72)).numpy(), tasks)
    )


@pytest.mark.parametrize(("sampling", "always"), [("learned", True), ("random", False)])
@torch.no_grad()
def test_learned_sampling_favours_the_likely_classes(sampling, always):
    with torch.enable_grad():
        model = trained(sampling=sampling, support_tasks=20, steps=0)
    model.sampler.bias[:] = torch.tensor([30, 0, 30, 30])
    related = model.support_tasks(torch.zeros(3, 2, 512).double(), np.random.default_rng(0))
    assert (related.classes != 1).all() == always


def test_support_tasks_hold_available_training_graphs_only(monkeypatch):
    problem = Problem(PROBLEM.dataset, replace(PROBLEM.setting, label_percent=60.0), seed=0)
    model = trained(problem, support_tasks=10)
    drawn = record_support_tasks(model, monkeypatch)
    model.loss(model.source)
    model.evaluate(problem.test_episodes.episodes)
    graphs = np.concatenate([tasks.episodes.examples.flatten() for tasks in drawn])
    assert len(drawn) == 4
    assert set(graphs) <= set(np.concatenate(problem.available))
    assert set(problem.dataset.labels[graphs]) <= set(problem.split.train)


@pytest.mark.parametrize("form", [{}, PAPER], ids=str)
def test_neither_labels_nor_order_of_queries_affect_training_scores(form, monkeypatch):
    model = trained(**form)
    tasks = model.source.episodes(1), model.source.episodes(2)
    seen = []
    monkeypatch.setattr(faith, "cross_entropy", lambda scores, _: seen.append(scores) or 0)

    def training_scores(change):
        torch.manual_seed(0)
        model.joint_loss(*map(change, tasks))
        return seen[-2]

    def reversed_queries(task):
        return replace(task, episodes=replace(task.episodes, query=task.episodes.query.flip(1)))

    expected = training_scores(lambda task: task)
    assert training_scores(lambda task: replace(task, answers=(task.answers + 1) % 3)).equal(
        expected
    )
    assert_close(training_scores(reversed_queries).flip(1), expected)


def test_sorting_test_queries_by_class_gains_nothing():
    model, test = trained(), PROBLEM.test_episodes
    order = test.answers.argsort(dim=1)
    episodes = replace(test.episodes, query=test.episodes.query.gather(1, order))
    expected = model.evaluate(test.episodes).take_along_dim(order[..., None], dim=1)
    assert_close(model.evaluate(episodes), expected)


def test_training_draws_no_test_episode():
    problem = awkward_problem(validation=(4, 5))
    trained(problem, steps=1)
    assert "validation_episodes" in vars(problem)
    assert "test_episodes" not in vars(problem)
