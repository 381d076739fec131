"""The script that shows what selection on test classes would report."""

import pytest

import fsbench
from benchmarks.selection import looks, with_fixed_supports
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import Setting

SIZES = {"way": 3, "shot": 2, "query": 3, "episodes": 10}


@pytest.fixture(scope="module")
def problem():
    return Problem(fsbench.load_dataset("synthetic-graphs"), Setting(**SIZES), seed=1)


@pytest.mark.parametrize("method", ["pn", "faith"])
def test_looking_leaves_the_training_as_it_was(method, problem, monkeypatch):
    monkeypatch.setattr("benchmarks.selection.FIXED_EPISODES", 2)
    monkeypatch.setattr(Problem, "validation_episodes", None)  # as on FAITH's datasets
    params = {"steps": 6, "validate_every": 2, "lr": 0.01}
    seen, _ = looks(method, problem, **params)
    unwatched = fsbench.fit(method, problem.dataset, params=params, seed=1, **SIZES).evaluate()
    assert len(seen) == 4
    assert seen[0] != seen[-1] == pytest.approx(unwatched.accuracy.mean())


def test_a_class_keeps_its_supports_and_none_is_a_query(problem):
    fixed, labels = with_fixed_supports(problem), problem.dataset.labels
    support, query = fixed.episodes.support.numpy(), fixed.episodes.query.numpy()
    assert (labels[support] == fixed.classes[..., None].numpy()).all()
    assert (labels[query] == fixed.classes.gather(1, fixed.answers).numpy()).all()
    assert len(set(support.flat)) == 2 * len(problem.split.test)
    assert not set(support.flat) & set(query.flat)
