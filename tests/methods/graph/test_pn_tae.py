import numpy as np
import pytest
import torch

from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.graph.pn_tae import PNTAE, draw_mixtures
from tests.plain.graph.pn_tae import PlainPNTAE
from tests.plain.graphs import awkward_problem


def assert_close(actual, expected):
    tolerance = 1e-3 * expected.abs().max().item() + 1e-5
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("options", [{}, {"pool": "sum", "layers": 3, "features": "attributes"}])
def test_scores_loss_and_gradients_are_the_plain_ones(options):
    problem = awkward_problem()
    fast = fitted(PNTAE, PNTAE.Params(steps=0, width=12, first_alpha=0.5, **options), problem)
    with torch.no_grad():
        for weight in fast.parameters():
            # Weights that start at zero or one would hide whatever they multiply.
            weight += 0.2 * torch.randn_like(weight)
    plain = PlainPNTAE(fast, problem.dataset.inputs)
    episodes = problem.test_episodes.episodes
    assert_close(fast.evaluate(episodes), plain.predict(episodes))

    losses = [model.loss(problem.training(None, None, CPU)) for model in (fast, plain)]
    assert_close(*losses)
    sum(losses).backward()
    assert_close(fast.layers[0].first.weight.grad, plain.convolutions[0].nn.weight.grad.T)
    assert_close(fast.layers[0].norm.mean_scale.grad, plain.norms[0].mean_scale.grad)
    assert_close(torch.cat([join.grad for join in fast.joins]), plain.join.weight.grad.T)
    shared = dict(fast.named_parameters()).keys() & dict(plain.named_parameters()).keys()
    assert {"alpha", "gamma.scales", "beta.mlp.0.weight"} <= shared
    for name in shared:
        assert_close(fast.get_parameter(name).grad, plain.get_parameter(name).grad)


def test_each_pair_of_classes_is_mixed_in_at_most_the_share_lambda():
    rng = np.random.default_rng(0)
    answers = rng.permutation(np.arange(20).repeat(3))
    a, b, lam, mask = draw_mixtures(answers, 64, rng)
    pairs = sorted(zip(answers[a], answers[b], strict=True))
    assert pairs == [(i, j) for i in range(20) for j in range(i + 1, 20)]
    assert (mask.mean(1) <= lam[:, 0]).all()
    assert np.corrcoef(mask.mean(1), lam[:, 0])[0, 1] > 0.8
