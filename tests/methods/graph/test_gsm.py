import copy

import pytest
import torch
from torch.testing import assert_close

from fsbench.methods.fitting import fitted
from fsbench.methods.graph.gsm import GSM, super_classes
from fsbench.nn.meta.per_episode import dropout, episode_draws
from fsbench.protocol.problem import Problem
from fsbench.protocol.setting import Setting
from tests.plain.graphs import awkward_problem

PROBLEM = awkward_problem()
EPISODES = PROBLEM.test_episodes.episodes
PARAMS = GSM.Params(steps=12, fine_tune_steps=6)


def test_fine_tuning_with_dropout_is_the_same_alone_and_leaves_the_model_as_it_was():
    model = fitted(GSM, PARAMS, PROBLEM)
    before = copy.deepcopy(model.state_dict())
    alone = torch.cat([model.evaluate(one) for one in EPISODES.split(1)])
    assert_close(model.evaluate(EPISODES), alone, atol=1e-4, rtol=0)
    assert_close(model.state_dict(), before, atol=0, rtol=0)


def test_dropout_keeps_the_mean_and_differs_between_episodes():
    kept = dropout(torch.ones(2, 4000), 0.25, episode_draws([1, 2], torch.device("cpu")))
    assert (kept == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert kept.mean() == pytest.approx(1, abs=0.03)
    assert not kept[0].equal(kept[1])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("enzymes", [{1, 6}, {3}, {5}]), ("triangles", [{1}, {3}, {4, 6, 7, 8, 9}])],
)
def test_super_classes_are_those_of_the_released_prototypes(name, expected, real_dataset):
    problem = Problem(real_dataset(name), Setting(way=2, shot=5), seed=0)
    found = super_classes(problem.dataset.inputs, problem.training(None, None, "cpu"), 3)
    pairs = list(zip(problem.split.train, found, strict=True))
    assert [{label for label, at in pairs if at == group} for group in range(3)] == expected
