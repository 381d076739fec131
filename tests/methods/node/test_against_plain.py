"""Each fast method computes what its plain version does, in scores, loss and gradients."""

from dataclasses import replace

import pytest
import torch

from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.nn.encoders.affine import Affine
from fsbench.protocol.problem import Problem
from tests.plain.dense import with_dense_features
from tests.plain.node import PLAIN, PlainCOSMIC, PlainGMeta, PlainNaQ, PlainSUGRL, PlainTEG

CASES = [
    *((name, plain, {}) for name, versions in PLAIN.items() for plain in versions),
    ("teg", PlainTEG, {"normalize": "none", "task_graph": "complete", "residual": False}),
    ("teg", PlainTEG, {"normalize": "center", "anchors": "real", "gamma": 0.8}),
    ("teg", PlainTEG, {"equivariant": False, "width": 24}),
    ("g-meta", PlainGMeta, {"inner_lr": 0.05, "inner_steps": 2, "episodes_per_step": 2}),
    ("g-meta", PlainGMeta, {"radius": 2, "inner_lr": 0.05, "inner_steps": 3}),
    ("cosmic", PlainCOSMIC, {"subgraph_size": 1, "width": 16}),
    ("sugrl", PlainSUGRL, {"batch_size": 50, "width": 16}),
    ("naq", PlainNaQ, {"similarity": "diffusion", "train_query": 4, "width": 16}),
]


def matched_weights(fast, plain):
    """Pairs of parameters, and whether the plain one is stored transposed."""
    theirs = {name.replace(".lin.", "."): weight for name, weight in plain.named_parameters()}
    ours = {name.replace(".layers.", "."): weight for name, weight in fast.named_parameters()}
    assert ours.keys() == theirs.keys()
    transposed = {id(layer.weight) for layer in fast.modules() if isinstance(layer, Affine)}
    return [(ours[name], theirs[name], id(ours[name]) in transposed) for name in ours]


def assert_close(actual, expected):
    tolerance = 1e-3 * expected.abs().max().item() + 1e-6
    torch.testing.assert_close(actual, expected, rtol=0, atol=tolerance)


@pytest.fixture(params=[(1, "words"), (2, "words"), (2, "dense")], ids=str)
def problem(request, problem):
    (shot, features), dataset = request.param, problem.dataset
    if features == "dense":
        dataset = with_dense_features(dataset, width=48)
    return Problem(dataset, replace(problem.setting, shot=shot), problem.seed)


@pytest.fixture(params=CASES, ids=lambda case: f"{case[1].__name__}{case[2] or ''}")
def twins(request, problem):
    """Both versions with the same weights, and without dropout."""
    name, version, options = request.param
    method = built_in_methods()[name]
    params = method.Params(steps=0, **options)
    fast = fitted(method, params, problem)
    plain = version(params, problem.dataset.inputs, problem.training(None, None, CPU))
    with torch.no_grad():
        for ours, theirs, transposed in matched_weights(fast, plain):
            # Weights that start at or near zero would hide whatever they multiply.
            ours += 0.05 * torch.randn_like(ours)
            theirs.copy_(ours.T if transposed else ours)
    return fast.eval(), plain.eval()


def test_scores_loss_and_gradients_are_the_plain_ones(twins, problem):
    fast, plain = twins
    smaller_way = problem.validation_episodes.episodes[:3]
    assert smaller_way.support.shape[1] < problem.setting.way
    with torch.no_grad():
        for episodes in (problem.test_episodes.episodes, smaller_way):
            assert_close(fast.predict(episodes), plain.predict(episodes))

    losses = [model.loss(problem.training(None, None, CPU)) for model in twins]
    assert_close(*losses)
    sum(losses).backward()
    for ours, theirs, transposed in matched_weights(fast, plain):
        assert_close(ours.grad, theirs.grad.T if transposed else theirs.grad)
    assert fast.state_dict().keys() == dict(fast.named_parameters()).keys()
