from dataclasses import replace

import pytest
import torch
from sklearn.preprocessing import normalize

from fsbench.data.graphs import canonical
from fsbench.methods.evaluation import predictor
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.problem import Problem

METHODS = {name: method for name, method in built_in_methods().items() if method.task == "node"}


def scores(name, problem, scaling):
    method = METHODS[name]
    steps = {"steps": 2} if "steps" in method.Params.model_fields else {}
    model = fitted(
        method, method.Params(feature_scaling=scaling, **steps), problem, validating=False
    )
    return predictor(model)(problem.test_episodes.episodes)


@pytest.mark.parametrize("scaling", ["l1", "l2"])
@pytest.mark.parametrize("name", sorted(METHODS.keys() - {"propagate"}))
def test_scaling_is_as_if_the_features_were_stored_so(name, scaling, problem):
    dataset = problem.dataset
    graph = replace(dataset.inputs, features=canonical(normalize(dataset.inputs.features, scaling)))
    stored_so = Problem(replace(dataset, inputs=graph), problem.setting, problem.seed)
    expected = scores(name, stored_so, "none")
    assert torch.allclose(scores(name, problem, scaling), expected, rtol=1e-3, atol=1e-3)
    assert not torch.allclose(scores(name, problem, "none"), expected, rtol=1e-3, atol=1e-3)


def test_the_control_scales_after_weighing_its_words(problem):
    none, l1, l2 = (scores("propagate", problem, scaling) for scaling in ("none", "l1", "l2"))
    assert not torch.allclose(none, l2)
    assert not torch.allclose(l1, l2)
