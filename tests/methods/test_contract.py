import pytest

from fsbench.methods.contract import CHECKS, WELL_ABOVE_CHANCE, Subject
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.scoring import mean_accuracy


@pytest.mark.parametrize("name", built_in_methods())
def test_built_in_method_keeps_the_contract(name):
    method = built_in_methods()[name]
    assert method.citation
    assert method.__doc__
    subject = Subject(method)
    for check in CHECKS:
        check(subject)
    # With room to spare, since another CPU's rounding moves a score by several points.
    accuracy = mean_accuracy(subject.model.evaluate, subject.trial.test_episodes)
    assert accuracy > WELL_ABOVE_CHANCE + 0.08
