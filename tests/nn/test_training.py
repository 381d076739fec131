from functools import partial

import numpy as np
import pytest
import torch

from fsbench.methods.base import CPU
from fsbench.nn.meta.training import TrainingParameters, keep_best
from fsbench.protocol.curves import Curves
from fsbench.protocol.setting import Setting
from fsbench.protocol.training import Training


@pytest.mark.parametrize(
    ("accuracies", "patience", "kept"),
    [
        ([0.1, 0.9, 0.2, 0.3, 0.4], 0, 2),
        ([0.1, 0.9, 0.2, 0.9, 0.4], 0, 6),  # the later of a tie
        ([0.9, 0.1, 0.2, 0.3, 0.4], 0, 0),
        ([0.1, 0.2, 0.3, 0.4, 0.5], 0, 7),  # the last step is validated too
        ([0.1, 0.5, 0.2, 0.3, 0.9], 2, 2),
        (None, 0, 7),
    ],
)
def test_the_best_validated_weights_are_kept(accuracies, patience, kept):
    model = torch.nn.Module()
    model.register_buffer("steps", torch.tensor(0))
    training, curves = training_with(accuracies)
    params = TrainingParameters(steps=7, validate_every=2, patience=patience)
    keep_best(model, lambda: training.log("n", model.steps.add_(1)), training, params)
    assert model.steps == kept
    assert training.kept_step == (kept if accuracies else None)
    assert curve(curves, "n") == [(2, 1.5), (4, 3.5), (6, 5.5), (7, 7)][: 3 if patience else 4]
    validated = [*zip([0, 2, 4, 6, 7], accuracies or [], strict=False)]
    assert curve(curves, "validation_accuracy") == validated[: 4 if patience else 5]


def test_a_second_stage_continues_the_curves():
    training, curves = training_with([0.1, 0.2, 0.2, 0.3])
    for loss in (5, 1):
        step = partial(training.log, "loss", loss)
        keep_best(torch.nn.Module(), step, training, TrainingParameters(steps=3))
    assert curve(curves, "loss") == [(3, 5), (6, 1)]
    assert training.kept_step == 6


@pytest.mark.parametrize(
    ("work", "steps"),
    [
        (lambda training: training.log("loss", np.float32(1)), [0, 3, 6]),
        (lambda training: training.episodes(), [0, 3, 6]),
        (lambda training: None, [0, 1, 2]),
    ],
)
def test_a_loop_that_names_no_step_has_its_steps_counted(work, steps):
    training, curves = training_with([0.1, 0.2, 0.3])
    for done in range(7):
        if done % 3 == 0:
            training.validate()
        work(training)
    assert [step for step, _ in curve(curves, "validation_accuracy")] == steps


def test_logging_neither_reads_a_tensor_nor_keeps_its_graph():
    training, curves = training_with(None)
    weight = torch.ones(1, device="meta", requires_grad=True)  # which has no value to read
    for _ in range(3):
        training.log("loss", 2 * weight)
    assert [value.requires_grad for value in curves._unread["loss"]] == [False] * 3
    with pytest.raises(RuntimeError, match="meta"):
        training.record(3)


@pytest.mark.parametrize(("name", "value"), [("loss", torch.ones(3)), (0.5, "loss")])
def test_a_wrong_log_says_what_it_takes(name, value):
    with pytest.raises((TypeError, ValueError), match=r"training\.log takes"):
        training_with(None)[0].log(name, value)


def training_with(accuracies):
    curves, validate = Curves(), iter(accuracies).__next__ if accuracies else None
    groups, rng = list(np.arange(20).reshape(2, 10)), np.random.default_rng(0)
    return Training(groups, np.arange(20), Setting(2, 1), None, rng, CPU, validate, curves), curves


def curve(curves, name):
    return [(point.step, point.value) for point in curves.points if point.name == name]
