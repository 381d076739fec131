"""The training loop that methods share."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor, nn

from fsbench.parameters import Count, Parameters, Size, Weight
from fsbench.protocol.training import Training


class TrainingParameters(Parameters):
    steps: Count = 1000
    lr: Weight = 0.001
    weight_decay: Weight = 0.0
    validate_every: Size = 50
    patience: Count = 0  # validations without a gain before training stops; 0 never stops it


class EpisodicParameters(TrainingParameters):
    train_query: Size | None = None  # queries per class in training, if not the suite's


def train(
    model: nn.Module,
    loss: Callable[[Training], Tensor],
    training: Training,
    params: TrainingParameters,
    largest_gradient: float | None = None,
) -> None:
    """Move the model to the run's device, and minimise `loss` with Adam, clipping if asked."""
    model.to(training.device)
    optimizer = torch.optim.Adam(
        model.parameters(), lr=params.lr, weight_decay=params.weight_decay, fused=True
    )

    def step() -> None:
        optimizer.zero_grad()
        value = loss(training)
        value.backward()
        training.log("loss", value)
        if largest_gradient is not None:
            nn.utils.clip_grad_norm_(model.parameters(), largest_gradient)
        optimizer.step()

    keep_best(model, step, training, params)


def keep_best(
    model: nn.Module, step: Callable[[], None], training: Training, params: TrainingParameters
) -> None:
    """Take steps, and end with the weights that validated best, the later on a tie.

    Without validation classes the last weights stay.
    """
    model.train()
    best_accuracy, best_weights, since_gain = -1.0, None, 0
    earlier = training.recorded_step  # a method may train in several stages
    for done in range(params.steps + 1):
        if done:
            step()
        if done % params.validate_every and done != params.steps:
            continue
        training.record(earlier + done)
        if not training.can_validate:
            continue
        accuracy = training.validate()
        since_gain = 0 if accuracy > best_accuracy else since_gain + 1
        if accuracy >= best_accuracy:
            best_accuracy, best_weights = accuracy, copy.deepcopy(model.state_dict())
            training.kept_step = earlier + done
        if 0 < params.patience <= since_gain:
            break
    if best_weights is not None:
        model.load_state_dict(best_weights)
