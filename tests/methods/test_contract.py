import inspect

import pytest
import torch

from fsbench.methods.contract import CHECKS, WELL_ABOVE_CHANCE, Breach, Subject, hidden_labels
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.availability import available_examples
from fsbench.protocol.problem import Problem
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
    accuracy = mean_accuracy(subject.model.evaluate, subject.problem.test_episodes)
    assert accuracy > WELL_ABOVE_CHANCE + 0.08


def train_on_a_test_class(monkeypatch):
    def leaky(dataset, split, setting, seed):
        return [*available_examples(dataset, split, setting, seed), dataset.members[split.test[0]]]

    monkeypatch.setattr("fsbench.protocol.problem.available_examples", leaky)


def select_on_test_classes(monkeypatch):
    monkeypatch.setattr(Problem, "validation_episodes", property(lambda self: self.test_episodes))


@pytest.mark.parametrize("leak", [train_on_a_test_class, select_on_test_classes])
def test_a_leak_of_test_labels_is_caught(monkeypatch, leak):
    protonet = built_in_methods()["protonet"]
    leak(monkeypatch)
    with pytest.raises(Breach, match="hidden labels"):
        hidden_labels(Subject(protonet))


def test_a_method_that_digs_out_the_labels_is_caught():
    class Cheat(built_in_methods()["propagate"]):
        def fit(self, graph, training):
            frames = (caller.frame.f_locals for caller in inspect.stack(0))
            dataset = next(names["problem"] for names in frames if "problem" in names).dataset
            self.labels = torch.from_numpy(dataset.labels)

        def predict(self, episodes):
            support, query = self.labels[episodes.support[..., 0]], self.labels[episodes.query]
            return (query[:, :, None] == support[:, None]).float()

    with pytest.raises(Breach, match="hidden labels"):
        hidden_labels(Subject(Cheat))
