from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from fsbench.data.generated import generate_nodes
from fsbench.errors import Infeasible
from fsbench.protocol.conditions import check_testable, drawn_tests
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import score
from fsbench.protocol.setting import Condition, Setting

DATASET = generate_nodes(classes=(6, 2, 6), nodes=500, features=100)
SMALLEST = min(len(DATASET.members[label]) for label in DATASET.split.test)
settings = st.builds(
    Setting, st.integers(2, 6), st.integers(1, 6), st.integers(1, 5), episodes=st.just(4)
)
seeds, alphas = st.integers(0, 2**32), st.sampled_from([1e-3, 0.5, 2, 1e6])


def drawn(setting, seed=0, size=None, **condition):
    return next(drawn_tests(DATASET, setting, Condition(**condition), seed, size))


def wrong_supports(batch):
    return DATASET.labels[batch.episodes.support] != batch.classes[..., None].numpy()


@given(settings, settings, seeds)
def test_another_way_and_shot_give_the_episodes_of_a_run_trained_so(trained, other, seed):
    alike = Problem(DATASET, replace(trained, way=other.way, shot=other.shot), seed).test_episodes
    assert drawn(trained, seed, way=other.way, shot=other.shot).hash == alike.hash


@given(settings, seeds, st.floats(0, 100), st.floats(0, 100))
def test_noise_trades_so_many_supports_and_nothing_else(setting, seed, first, second):
    low, high = sorted([first, second])
    clean, less, more = (drawn(setting, seed, support_noise=level) for level in (0, low, high))
    assert (wrong_supports(more).sum(2) == round(setting.shot * high / 100)).all()
    assert torch.equal(*(one.episodes.support.flatten(1).sort().values for one in (clean, more)))
    assert torch.equal(more.episodes.query, clean.episodes.query)
    assert torch.equal(more.answers, clean.answers)
    traded = wrong_supports(less)
    assert torch.equal(less.episodes.support[traded], more.episodes.support[traded])


def test_a_wrong_supports_place_and_class_tell_nothing():
    batch = drawn(Setting(4, 4, episodes=200), support_noise=25)
    wrong = wrong_supports(batch)
    assert wrong.mean((0, 1)) == pytest.approx([0.25] * 4, abs=0.05)
    intruders = DATASET.labels[batch.episodes.support][:, 0][wrong[:, 0]]
    rows = (batch.classes.numpy() == intruders[:, None]).mean(0)
    assert rows == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3], abs=0.1)


@given(settings, seeds, alphas, st.sampled_from([0, 50]))
def test_imbalance_keeps_the_supports_and_the_number_of_true_queries(setting, seed, alpha, noise):
    setting = replace(setting, query=min(setting.query, (SMALLEST - setting.shot) // setting.way))
    even = drawn(setting, seed, support_noise=noise)
    uneven = drawn(setting, seed, support_noise=noise, query_imbalance=alpha)
    assert torch.equal(uneven.episodes.support, even.episodes.support)
    assert uneven.answers.shape == even.answers.shape
    truth = uneven.classes.gather(1, uneven.answers).numpy()
    assert (DATASET.labels[uneven.episodes.query] == truth).all()
    assert all(len(set(row)) == len(row) for row in uneven.episodes.examples.tolist())
    first = drawn(setting, seed, size=1, support_noise=noise, query_imbalance=alpha)
    assert first.hash == uneven[:1].hash


@pytest.mark.parametrize("alpha", [0.5, 2, 1e6])
def test_the_shares_vary_as_a_dirichlets_do(alpha):
    answers = drawn(Setting(3, 1, 6, episodes=250), query_imbalance=alpha).answers
    shares = torch.nn.functional.one_hot(answers).float().mean(1)
    assert shares.var().item() == pytest.approx(2 / 9 / (3 * alpha + 1), rel=0.2, abs=1e-5)
    assert shares.mean(0).tolist() == pytest.approx([1 / 3] * 3, abs=0.05)
    assert (answers.diff() < 0).any()


def test_shares_are_drawn_until_they_fit_and_else_the_run_is_skipped():
    setting = Setting(6, 1, SMALLEST - 3, episodes=20)
    check_testable(DATASET, setting, Condition(query_imbalance=2), 0)
    batch = drawn(setting, query_imbalance=2)
    for labels in DATASET.labels[batch.episodes.examples]:
        assert all(n <= len(DATASET.members[label]) for label, n in Counter(labels).items())
    with pytest.raises(Infeasible, match="too small for the shares"):
        check_testable(DATASET, setting, Condition(query_imbalance=1e-4), 0)


@given(seeds, alphas)
def test_macro_f1_and_totals_hold_for_unequal_and_empty_classes(seed, alpha):
    batch = drawn(Setting(4, 1, 2, episodes=5), seed, query_imbalance=alpha)
    scores = torch.from_numpy(np.random.default_rng(seed).random((5, 8, 4)))
    outcome, answers = score(lambda _: scores, batch), batch.answers.numpy()
    pairs = zip(answers, outcome.predicted, strict=True)
    assert outcome.macro_f1 == pytest.approx([f1_score(*pair, average="macro") for pair in pairs])
    assert outcome.class_total.tolist() == [np.bincount(a, minlength=4).tolist() for a in answers]


def test_the_episodes_are_pinned():
    batch = drawn(Setting(3, 5, 4, episodes=10), support_noise=40, query_imbalance=2)
    assert batch.hash == "8c126ead507398f4"
