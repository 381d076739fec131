from dataclasses import replace

import numpy as np
import pytest
import torch

import fsbench
from fsbench.methods.contract import SETTING, Subject
from fsbench.methods.evaluation import embeddings, has_embeddings, predictor
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import built_in_methods
from fsbench.methods.restoring import NotRestorable, copied_weights, restored, weights_file
from fsbench.protocol.curves import Curves
from fsbench.protocol.problem import Problem

METHODS = built_in_methods()


def restored_copy(subject):
    file = weights_file(copied_weights(subject.model), subject.model, subject.problem)
    return restored(subject.method, subject.params, subject.problem, file)


def without_validation(subject):
    """So that the tested weights are trained ones."""
    dataset = subject.problem.dataset
    dataset = replace(dataset, split=replace(dataset.split, validation=()))
    subject.problem = Problem(dataset, SETTING, seed=0)
    return subject


@pytest.mark.parametrize("name", METHODS)
def test_a_built_in_logs_its_loss_and_is_restored_exactly(name):
    method, curves = METHODS[name], Curves()
    brief = {"steps": 3, "fine_tune_steps": 2}
    values = {key: brief[key] for key in brief.keys() & method.Params.model_fields.keys()}
    subject = without_validation(Subject(method, method.Params(**values)))
    subject.model = fitted(method, subject.params, subject.problem, curves=curves)
    losses = [point.step for point in curves.points if point.name == "loss"]
    assert losses == ([3] if values else [])

    again = restored_copy(subject)
    assert predictor(again)(subject.episodes).equal(subject.scores)
    assert has_embeddings(method) == (name not in ("maml", "wl"))
    if has_embeddings(method):
        examples = subject.episodes.query[0].numpy()
        assert np.array_equal(embeddings(again, examples), embeddings(subject.model, examples))


def test_g_meta_embeds_as_its_unadapted_network_does():
    for radius in (1, 2):
        subject = Subject(METHODS["g-meta"], METHODS["g-meta"].Params(radius=radius, inner_lr=0.0))
        model, episode = subject.model, subject.episodes[:1]
        z = model.projection(torch.from_numpy(embeddings(model, episode.examples[0].numpy())))
        scores = fsbench.prototype_scores(*episode.separate(z[None]))
        torch.testing.assert_close(scores, subject.predict(episode), rtol=1e-3, atol=1e-5)


class Awkward(METHODS["protonet"]):
    """It has all that safetensors refuses, and a layer that has no size until it is used."""

    def fit(self, graph, training):
        self.register_buffer("edges", torch.eye(3).to_sparse())
        self.used, self.unused = torch.nn.LazyLinear(8), torch.nn.LazyBatchNorm1d(affine=False)
        self.tied = self.used
        self.transposed = torch.nn.Parameter(torch.ones(2, 3).T)
        super().fit(graph, training)

    def embed_examples(self, nodes):
        return self.used(super().embed_examples(nodes)) * self.params.steps

    def get_extra_state(self):
        return {"not": "a tensor"}

    def set_extra_state(self, state):
        pass


def test_sparse_shared_and_lazy_tensors_do_not_stop_restoring():
    subject = without_validation(Subject(Awkward))
    assert predictor(restored_copy(subject))(subject.episodes).equal(subject.scores)


class Forgetful(METHODS["protonet"]):
    def fit(self, graph, training):
        self.scale = 1.0
        super().fit(graph, training)

    def loss(self, training):
        self.scale *= 1.01  # learned, and neither a parameter nor a buffer
        return super().loss(training)

    def predict(self, episodes):
        return self.scale * super().predict(episodes)


class Insistent(METHODS["protonet"]):
    def fit(self, graph, training):
        super().fit(graph, training)
        training.validate()


class Late(METHODS["protonet"]):
    def loss(self, training):
        self.register_buffer("centre", torch.ones(3))
        return super().loss(training)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (Forgetful, "other scores.*register_buffer"),
        (Insistent, "can_validate"),
        (Late, "`centre` was saved"),
    ],
)
def test_a_method_that_cannot_be_restored_is_refused_with_the_reason(method, words):
    with pytest.raises(NotRestorable, match=words):
        restored_copy(
            Subject(method) if method is Insistent else without_validation(Subject(method))
        )
