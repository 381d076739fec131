"""Saving a model's weights as safetensors, and making the same model from them again.

`fit` is run with the same seed, `steps = 0` and no validation, which rebuilds all that is not
learned, and the weights are loaded into the result. It must then give the saved scores of a few
training episodes again.
"""

import safetensors.torch
import torch
from torch import Tensor
from torch.nn.parameter import is_lazy

from fsbench.errors import UserError
from fsbench.methods.base import CPU, Method
from fsbench.methods.evaluation import predictor
from fsbench.methods.fitting import fitted
from fsbench.parameters import Parameters
from fsbench.protocol.problem import Problem
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import collect_scores

SCORES = "fsbench.training_scores"  # their key in the file
CHECKED_EPISODES = 3
TOLERANCE = 1e-3  # of the scores' range, which leaves room for another processor's rounding


class NotRestorable(UserError):
    """A method does not allow the one way of restoring."""

    def __init__(self, method: type[Method], reason: str) -> None:
        super().__init__(f"{method.__name__} cannot be restored from its weights: {reason}")


def copied_weights(model: Method) -> dict[str, Tensor]:
    """The dense tensors of its `state_dict`. Safetensors holds nothing else."""
    return {
        name: value.detach().to(CPU).clone(memory_format=torch.contiguous_format)
        for name, value in model.state_dict().items()
        if isinstance(value, Tensor) and not is_lazy(value) and value.layout == torch.strided
    }


def weights_file(weights: dict[str, Tensor], model: Method, problem: Problem) -> bytes:
    return safetensors.torch.save({**weights, SCORES: _training_scores(model, problem)})


def restored(
    method: type[Method],
    params: Parameters,
    problem: Problem,
    file: bytes,
    device: torch.device = CPU,
) -> Method:
    weights = safetensors.torch.load(file)
    expected = weights.pop(SCORES)
    has_steps = "steps" in method.Params.model_fields
    untrained = params.model_copy(update={"steps": 0}) if has_steps else params
    try:
        model = fitted(method, untrained, problem, device, validating=False)
        model.params = params
        homeless = model.load_state_dict(weights, strict=False).unexpected_keys
        scores = _training_scores(model, problem)
    except Exception as error:
        raise NotRestorable(
            method,
            f"with no steps and no validation it raises {type(error).__name__}: "
            f"{str(error).rstrip('.')}. Let `fit` build the whole model before its first step, "
            "and validate only if `training.can_validate`.",
        ) from error
    if homeless:
        raise NotRestorable(
            method,
            f"`{homeless[0]}` was saved, and does not exist before training. Let `fit` create it, "
            "at its full size, before the first step.",
        )
    if (scores - expected).abs().max() > TOLERANCE * (expected.max() - expected.min()):
        raise NotRestorable(
            method,
            "with them it gives other scores than it gave after training. Keep all that it learns "
            "in parameters or in buffers (`register_buffer`), and let `predict` change nothing "
            "and draw only from `episodes.seeds`.",
        )
    return model


def _training_scores(model: Method, problem: Problem) -> Tensor:
    training = problem.training(None, None, CPU)
    batch = training.episodes(CHECKED_EPISODES, rng=stream(problem.seed, "restoring"))
    return collect_scores(predictor(model), batch.episodes).double().contiguous()
