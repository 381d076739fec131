"""The methods on the shared GIN. AS-MAML and PN-TAE are compared in their own files."""

import pytest
import torch
from torch.testing import assert_close

from fsbench.methods.base import CPU
from fsbench.methods.graph import gsm
from fsbench.methods.registry import built_in_methods
from fsbench.nn import products
from tests.plain.graph import PLAIN
from tests.plain.graphs import awkward_trial

TRIAL = awkward_trial()
PARAMS = {
    "pn": {"steps": 2},
    "relation": {"steps": 2},
    "gsm": {"steps": 12, "fine_tune_steps": 6},
    "faith": {"steps": 3, "support_tasks": 2, "alpha": 0.5},
}


@pytest.fixture(params=PARAMS)
def sides(request, monkeypatch):
    monkeypatch.setattr(gsm, "DROPOUT", 0.0)
    monkeypatch.setattr(products, "FEWEST_MULTIPLICATIONS", 0)
    method = built_in_methods()[request.param]
    fast = method.fitted(method.Params(**PARAMS[method.name]), TRIAL).double()
    torch.set_default_dtype(torch.float64)  # for the heads that GSM makes in each episode
    yield fast, PLAIN[method.name](fast, TRIAL.dataset.inputs)
    torch.set_default_dtype(torch.float32)


def test_scores_match(sides):
    fast, plain = sides
    episodes = TRIAL.test_episodes.episodes
    assert_close(fast.evaluate(episodes), plain.eval().predict(episodes))


def test_loss_and_gradients_match(sides):
    results = []
    for model in sides:
        model.source = TRIAL.training(None, None, CPU)  # where FAITH draws its support tasks
        torch.manual_seed(0)
        loss = model.loss(model.source)
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        gradients = torch.cat([part.flatten() for part in torch.autograd.grad(loss, weights)])
        # Sorted, since torch-geometric lays out the attention layers' weights differently.
        results.append((loss, gradients.sort().values))
    assert_close(*results)
