"""What the contrastive and unsupervised methods train on."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.node.cosmic import draw_partners
from fsbench.methods.node.sugrl import SUGRL, rotating_mean
from fsbench.methods.registry import built_in_methods
from fsbench.nn.graphs.propagation import symmetric
from fsbench.protocol.problem import Problem
from tests.plain.node import PlainSUGRL


@pytest.mark.parametrize("name", ["sugrl", "naq"])
def test_availability_does_not_reach_a_method_that_uses_no_labels(name, problem):
    method = built_in_methods()[name]
    assert not method.uses_labels
    # Without validation classes the trained weights stay, even if they are worse.
    dataset = replace(problem.dataset, split=replace(problem.dataset.split, validation=()))

    def scores(steps, percent):
        setting = replace(problem.setting, class_percent=percent, label_percent=percent)
        model = fitted(
            method, method.Params(steps=steps, width=8), Problem(dataset, setting, seed=0)
        )
        return model.evaluate(problem.test_episodes.episodes)

    assert scores(3, 100.0).equal(scores(3, 10.0))
    assert not scores(3, 100.0).equal(scores(0, 100.0))


@pytest.mark.parametrize(("percent", "classes"), [(100.0, 5), (10.0, 3)])
def test_cosmic_mixes_only_with_available_training_nodes(percent, classes, problem):
    setting = replace(problem.setting, shot=1, class_percent=percent, label_percent=percent)
    problem = Problem(problem.dataset, setting, problem.seed)
    partners = draw_partners(problem.training(None, None, CPU))
    labels = problem.dataset.labels[partners]
    assert partners.shape == (classes, 5)
    assert np.isin(partners, np.concatenate(problem.available)).all()
    assert (labels == labels[:, :1]).all()
    assert len(set(labels[:, 0])) == classes


def test_sugrl_goes_round_each_closed_neighbourhood(dataset):
    looped = symmetric(dataset.inputs.adjacency)
    degrees = np.diff(looped.indptr)
    hub = degrees.argmax()
    assert degrees[hub] > 5
    rows = np.stack([rotating_mean(looped, turn).toarray()[hub] for turn in range(degrees[hub])])
    assert ((rows > 0).sum(1) == 5).all()
    assert rows.sum(0) == pytest.approx(1.0 * (looped.toarray()[hub] > 0))


def test_sugrl_has_the_plain_loss_at_later_steps_and_with_distant_negatives(problem):
    fast = fitted(SUGRL, SUGRL.Params(steps=0, width=8), problem).eval()
    plain = PlainSUGRL(fast.params, problem.dataset.inputs, None).eval()
    with torch.no_grad():
        fast.output.weight *= 100  # so that the upper margin is reached
        plain.load_state_dict({name: weight.t() for name, weight in fast.state_dict().items()})
    trainings = [problem.training(None, None, CPU) for _ in range(2)]
    for _ in range(3):
        torch.testing.assert_close(fast.loss(trainings[0]), plain.loss(trainings[1]))
