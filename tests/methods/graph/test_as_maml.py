import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.graph import as_maml
from fsbench.methods.graph.as_maml import ASMAML, controller_loss, node_information, node_inputs
from fsbench.nn.encoders.pooling import EvenBatch
from tests.plain.graph.as_maml import PlainASMAML
from tests.plain.graphs import awkward_problem, graph_set

PROBLEM = awkward_problem(shot=1)
LR = 0.1


@pytest.fixture
def model():
    model = fitted(ASMAML, ASMAML.Params(steps=0, inner_lr=LR), PROBLEM).double()
    model.inputs = model.inputs.double()
    return model


@pytest.mark.parametrize("nodes_at_once", [10_000, 1], ids=["recorded", "recomputed"])
def test_second_order_gradient_matches_plain(model, nodes_at_once, monkeypatch):
    monkeypatch.setattr(as_maml, "SUPPORT_NODES_AT_ONCE", nodes_at_once)
    batch, plain = PROBLEM.test_episodes, PlainASMAML(model, PROBLEM.dataset.inputs)
    episodes = zip(batch.episodes.support, batch.episodes.query, batch.answers, strict=True)
    for support, query, answers in episodes:
        F.cross_entropy(plain.scores(support, query, steps=6), answers).backward()
    model.add_gradients(batch.episodes, batch.answers, steps=6)
    assert_close(*([w.grad for w in side.network.parameters()] for side in (model, plain)))


@pytest.mark.parametrize(("stop_probability", "steps"), [(0.9, 7), (0.5, 9), (0.0, 15)])
def test_stop_probability_sets_the_steps_in_testing(model, stop_probability, steps):
    model.load_state_dict(model.state_dict() | {"stop_probability": torch.tensor(stop_probability)})
    episodes = PROBLEM.test_episodes.episodes[:2]
    plain = PlainASMAML(model, PROBLEM.dataset.inputs).eval()
    assert plain.test_steps == steps
    assert_close(model.evaluate(episodes), plain.predict(episodes))


def test_training_moves_the_controller_and_its_stop_probability(model):
    trained = fitted(ASMAML, ASMAML.Params(steps=2, weight_decay=0.0), PROBLEM).double()
    assert trained.stop_probability != 0.5
    for before, after in zip(
        model.controller.parameters(), trained.controller.parameters(), strict=True
    ):
        assert not before.equal(after)


def test_controller_loss_on_a_small_case():
    p, accuracies = torch.tensor([[0.2], [0.5], [0.6]]), torch.tensor([[0.4], [0.8], [0.7]])
    rewards = 0.3, -0.1 - 0.001 * (math.e - 1), -0.001 * (math.e**2 - 1)
    expected = -sum(math.log(q) * r for q, r in zip((0.8, 0.5, 0.4), rewards, strict=True))
    assert controller_loss(p.logit(), accuracies).item() == pytest.approx(expected, abs=1e-6)


def test_node_information_on_a_small_case():
    batch, _ = EvenBatch.of(
        graph_set((3, [(0, 1), (1, 2)]), (1, [])), torch.tensor([[0], [1]]), CPU
    )
    h = torch.tensor([[1.0, 0], [0, 2], [0, 0], [9, 9], [3, -4], *[[9, 9]] * 3])  # 9: fillers
    root = math.sqrt(2)
    expected = [((1 + root) + (1 / root + 2) + root) / 3, 7]
    assert node_information(batch, h).tolist() == pytest.approx(expected)


def test_degrees_enter_as_logarithms_standardised_over_the_training_graphs():
    graphs = graph_set((3, [(0, 1)]), (1, []), (4, [(0, 1), (0, 2), (0, 3)]))
    colours, vectors = node_inputs(graphs, "degree", pool=np.array([0, 1]))
    assert vectors[colours, 0] == pytest.approx([1, 1, -1, -1, 3, 1, 1, 1])


def test_attributes_are_standardised_over_the_training_graphs_if_asked():
    graphs = replace(graph_set((2, [(0, 1)]), (1, [])), attributes=np.float32([[10], [30], [50]]))
    for standardise, expected in [(False, [10, 30, 50]), (True, [-1, 1, 3])]:
        colours, vectors = node_inputs(graphs, "attributes", np.array([0]), standardise)
        assert vectors[colours, 0] == pytest.approx(expected)
