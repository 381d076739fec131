from contextlib import nullcontext, suppress

import pytest
import torch

from fsbench.methods.contract import Subject
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods


def flushing():
    return bool(torch.tensor(1e-30) * 1e-9 == 0)


@pytest.mark.parametrize("before", [False, True])
@pytest.mark.parametrize("fails", [False, True])
def test_subnormals_are_flushed_in_training_alone(before, fails):
    seen = []

    class Watcher(built_in_methods()["propagate"]):
        def fit(self, graph, training):
            seen.append(flushing())
            if fails:
                raise RuntimeError

    if not torch.set_flush_denormal(before):
        pytest.skip("this CPU cannot flush subnormals")
    with suppress(RuntimeError):
        fitted(Watcher, Watcher.Params(), Subject(Watcher).problem)
    seen.append(flushing())
    torch.set_flush_denormal(False)
    assert seen == [True, before]


def test_flushing_subnormals_changes_no_weight_or_score(monkeypatch):
    teg = built_in_methods()["teg"]  # its optimiser holds subnormals from the first step
    flushed = Subject(teg).model
    monkeypatch.setattr("fsbench.methods.fitting._subnormals_flushed", nullcontext)
    plain = Subject(teg)
    torch.testing.assert_close(flushed.state_dict(), plain.model.state_dict())
    torch.testing.assert_close(flushed.evaluate(plain.episodes), plain.scores)


def test_members_that_share_a_name_with_the_harness_change_no_score():
    gpn = built_in_methods()["gpn"]  # its dropout shows the mode, and its weights the seed

    class Careless(gpn):
        def evaluate(self, *arguments):
            raise AssertionError

        fitted = evaluate

        def eval(self):
            return "my own evaluation"

    assert Subject(Careless).scores.equal(Subject(gpn).scores)
