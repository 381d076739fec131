"""The methods on the shared GIN. AS-MAML and PN-TAE are compared in their own files."""

import pytest
import torch
from torch.testing import assert_close

from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.graph import gsm
from fsbench.methods.registry import built_in_methods
from tests.plain.graph import PLAIN
from tests.plain.graphs import awkward_problem

PROBLEM = awkward_problem()
PARAMS = {
    "pn": {"steps": 2},
    "relation": {"steps": 2},
    "gsm": {"steps": 12, "fine_tune_steps": 6},
    "faith": {"steps": 3, "support_tasks": 2, "alpha": 0.5},
}


@pytest.fixture(params=PARAMS)
def sides(request, monkeypatch):
    monkeypatch.setattr(gsm, "DROPOUT", 0.0)
    method = built_in_methods()[request.param]
    fast = fitted(method, method.Params(**PARAMS[method.name]), PROBLEM).double()
    torch.set_default_dtype(torch.float64)  # for the heads that GSM makes in each episode
    yield fast, PLAIN[method.name](fast, PROBLEM.dataset.inputs)
    torch.set_default_dtype(torch.float32)


def test_scores_match(sides):
    fast, plain = sides
    episodes = PROBLEM.test_episodes.episodes
    assert_close(fast.evaluate(episodes), plain.eval().predict(episodes))


def test_loss_and_each_parameters_gradient_match(sides):
    losses = []
    for model in sides:
        model.source = PROBLEM.training(None, None, CPU)  # where FAITH draws its support tasks
        torch.manual_seed(0)
        model.zero_grad()
        losses.append(model.loss(model.source))
        losses[-1].backward()
    assert_close(*losses)

    # A plain model that is built from the fast one's gradients has them in its own layout.
    fast, plain = sides
    for weight in trained(fast).values():
        weight.data = weight.grad
    ours = trained(type(plain)(fast, PROBLEM.dataset.inputs))
    assert_close(ours, {name: weight.grad for name, weight in trained(plain).items()})
    assert size(ours) == size(trained(fast))


def trained(model):
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def size(weights):
    return sum(weight.numel() for weight in weights.values())
