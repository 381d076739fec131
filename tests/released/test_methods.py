"""A run's id holds its method's version, and so the version must decide the numbers."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from fsbench.methods.registry import built_in_methods
from tests.released.pins import key, pinned, short_run

# Of the scores' range. Other instruction sets moved them by a tenth of this at most.
TOLERANCE = 3e-3
ADVICE = "Raise the method's `version`, and then: python -m tests.released.pins"
WITH_DROPOUT = "gpn", "sugrl", "faith", "gsm"
PINNED_DROPOUT = [0, 0, 2, 0, 0, 0, 2, 2, 0, 2, 2, 2, 2, 0, 2, 2]
METHODS = built_in_methods()
TRAINED = [name for name, method in METHODS.items() if "lr" in method.Params.model_fields]


def pin(method):
    assert key(method) in pinned(), "To pin it: python -m tests.released.pins"
    return pinned()[key(method)]


def departure(method, **params):
    expected = np.array(pin(method)["scores"])
    return np.abs(short_run(method, **params) - expected).max() / np.ptp(expected)


@pytest.mark.parametrize("name", METHODS)
def test_defaults_and_scores_are_those_of_the_version(name):
    method = METHODS[name]
    defaults, expected = method.Params().model_dump(), pin(method)["defaults"]
    assert defaults.keys() <= expected.keys(), "To pin a parameter: python -m tests.released.pins"
    assert defaults == expected, ADVICE
    torch.manual_seed(0)
    if name in WITH_DROPOUT and F.dropout(torch.ones(16)).int().tolist() != PINNED_DROPOUT:
        pytest.skip("this build of torch draws other dropout masks than the pinned one")
    assert departure(method) < TOLERANCE, ADVICE


@pytest.mark.parametrize("name", TRAINED)
def test_the_pinned_scores_show_a_change_in_training(name):
    method = METHODS[name]
    assert departure(method, lr=2 * method.Params().lr) > TOLERANCE
