import pytest

from fsbench.methods.contract import CHECKS, Subject
from fsbench.methods.registry import built_in_methods


@pytest.mark.parametrize("name", built_in_methods())
def test_built_in_method_keeps_the_contract(name):
    method = built_in_methods()[name]
    assert method.citation
    assert method.__doc__
    subject = Subject(method)
    for check in CHECKS:
        check(subject)
