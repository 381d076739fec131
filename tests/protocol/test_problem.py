from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from fsbench.api.running import make_problem
from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import UNLABELLED, Dataset, Split
from fsbench.data.graphs import Graph
from fsbench.errors import Infeasible
from fsbench.methods.base import CPU
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import Setting


def dataset_of(sizes, train, validation, holdout=0):
    labels = np.random.default_rng(0).permutation(
        [*np.repeat(range(len(sizes)), sizes), UNLABELLED]
    )
    none = np.empty(0, int)
    graph = Graph.from_edges(none, none, np.empty((len(labels), 0)))
    classes = np.split(np.arange(len(sizes)), [train, train + validation])
    return Dataset(graph, labels, Split.of(*classes, holdout))


@st.composite
def problems(draw):
    train, validation, test = draw(st.integers(5, 9)), draw(st.integers(0, 4)), 5
    count = train + validation + test
    sizes = draw(st.lists(st.integers(6, 60) | st.integers(1, 60), min_size=count, max_size=count))
    percent = st.floats(0.5, 100)
    setting = Setting(
        *(draw(st.integers(*bounds)) for bounds in [(2, 3), (1, 3), (1, 3), (1, 6)]),
        draw(percent),
        draw(percent),
        holdout=draw(st.integers(0, 1)),
    )
    dataset = dataset_of(sizes, train, validation, draw(st.integers(0, 1)))
    try:
        return Problem(dataset, setting, draw(st.integers(0, 2**40)))
    except Infeasible:
        assume(False)


def training_of(problem, train_query=None):
    return problem.training(lambda episodes: None, train_query, CPU)


def classes_in(problem, labelled):
    return set(problem.dataset.labels[labelled.episodes.examples.numpy()].ravel())


@given(problems())
def test_classes_never_cross_splits(problem):
    train, validation, test = map(
        set, (problem.split.train, problem.split.validation, problem.split.test)
    )
    assert len(train | validation | test) == len(train) + len(validation) + len(test)
    assert test == set(problem.dataset.split.test)
    assert set(problem.dataset.labels[training_of(problem).examples]) <= train
    assert classes_in(problem, problem.test_episodes) <= test
    if problem.validation_episodes:
        assert classes_in(problem, problem.validation_episodes) <= validation


@given(problems())
def test_episodes_are_well_formed(problem):
    setting, labels = problem.setting, problem.dataset.labels
    labelled = problem.test_episodes
    episodes = labelled.episodes
    assert episodes.support.shape == (setting.episodes, setting.way, setting.shot)
    for examples in episodes.examples.tolist():
        assert len(set(examples)) == setting.way * setting.per_class
    assert (labels[episodes.support.numpy()] == labelled.classes[..., None].numpy()).all()
    assert (
        labels[episodes.query.numpy()] == labelled.classes.gather(1, labelled.answers).numpy()
    ).all()
    assert all(row.bincount().tolist() == [setting.query] * setting.way for row in labelled.answers)


@given(problems(), st.integers(1, 100))
def test_training_episodes_hold_available_labels_alone(problem, train_query):
    training = training_of(problem, train_query)
    drawn = training.episodes(5)
    label_of = dict(zip(training.examples, training.labels, strict=True))
    assert 1 <= training.query <= train_query
    assert set(drawn.episodes.examples.flatten().tolist()) <= set(label_of)
    answers = [[label_of[example] for example in row] for row in drawn.episodes.query.tolist()]
    assert answers == drawn.classes.gather(1, drawn.answers).tolist()


@given(problems())
def test_episodes_ignore_availability_and_what_a_method_draws(problem):
    other = Problem(
        problem.dataset,
        replace(problem.setting, class_percent=100, label_percent=100),
        problem.seed,
    )
    training_of(other, 2).episodes(7)
    torch.manual_seed(1)
    assert other.test_episodes.hash == problem.test_episodes.hash
    if problem.validation_episodes:
        assert other.validation_episodes.hash == problem.validation_episodes.hash


@given(problems(), st.floats(0.01, 1), st.floats(0.01, 1))
def test_smaller_availabilities_are_subsets(problem, fewer_classes, fewer_labels):
    setting = problem.setting
    smaller = replace(
        setting,
        class_percent=setting.class_percent * fewer_classes,
        label_percent=setting.label_percent * fewer_labels,
    )
    examples = training_of(Problem(problem.dataset, smaller, problem.seed)).examples
    assert set(examples) <= set(training_of(problem).examples)


@pytest.mark.parametrize(
    ("percents", "classes", "labels"),
    [((100, 100), 40, 300), ((50, 10), 20, 30), ((30, 2), 12, 10), ((10, 1), 5, 10)],
)
def test_availability_counts(percents, classes, labels):
    problem = Problem(dataset_of([300] * 50, 40, 5), Setting(5, 5, 5, 1, *percents), 0)
    assert [len(group) for group in problem.available] == [labels] * classes


def test_position_says_nothing_about_a_label():
    labelled = Problem(dataset_of([20] * 8, 4, 0), Setting(4, 1, 3, 2000), 0).test_episodes
    for codes in (labelled.answers, labelled.classes - 4):
        shares = torch.nn.functional.one_hot(codes).float().mean(0)
        assert (shares - 0.25).abs().max() < 0.04


def test_seeds_differ_and_more_episodes_extend_fewer():
    dataset = dataset_of([20] * 12, 5, 2)
    few, many, other = (
        Problem(dataset, Setting(3, 2, episodes=count), seed).test_episodes.episodes.examples
        for count, seed in [(4, 0), (9, 0), (4, 1)]
    )
    assert torch.equal(few, many[:4])
    assert not torch.equal(few, other)


def test_validation_takes_the_smaller_way():
    episodes = Problem(dataset_of([20] * 13, 5, 3), Setting(5, 1), 0).validation_episodes.episodes
    assert episodes.support.shape == (50, 3, 1)


def test_selection_is_refused_without_validation_classes_until_some_are_held_out():
    dataset = dataset_of([20] * 10, 7, 0)
    with pytest.raises(Infeasible, match="holdout"):
        training_of(Problem(dataset, Setting(3, 1), 0)).validate()
    held = [Problem(dataset, Setting(3, 1, holdout=3), seed) for seed in range(4)]
    assert all(
        training_of(problem).can_validate and len(problem.available) == 4 for problem in held
    )
    assert len({problem.split.validation for problem in held}) > 1


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"ways": 10, "shots": 1}, "10-way needs 10 test classes, and there are 5"),
        ({"ways": 5, "shots": 1, "holdout": 2}, "5 training classes, and there are 4"),
        ({"ways": 5, "shots": 16}, "at least 21 examples"),
    ],
)
def test_impossible_settings_give_their_reason(keys, reason):
    with pytest.raises(Infeasible, match=reason):
        make_problem(dataset_of([20] * 11, 6, 0), 0, 0, **keys)


def test_graph_methods_may_train_on_training_class_graphs_alone():
    dataset = CATALOGUE["synthetic-graphs"].load()
    pool = training_of(Problem(dataset, Setting(4, 1), 0)).pool
    assert set(dataset.labels[pool]) == set(dataset.split.train)
