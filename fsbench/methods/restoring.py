"""Saving a model's weights as safetensors, and making the same model from them again.

`fit` is run with the same seed, `steps = 0` and no validation, which rebuilds all that is not
learned, and the weights are loaded into the result. It must then give the saved scores of a few
training episodes again. Doing that on another graph moves a node method there.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import safetensors.torch
import torch
from torch import Tensor
from torch.nn.parameter import is_lazy
from torch.optim.optimizer import register_optimizer_step_pre_hook

from fsbench.data.graphs import Graph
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
TOLERANCE_ON_ONE_DEVICE = 1e-5


class NotRestorable(UserError):
    """A method does not allow the one way of restoring."""

    def __init__(self, method: type[Method], reason: str) -> None:
        super().__init__(f"{method.__name__} cannot be restored from its weights: {reason}")


class NotMovable(UserError):
    """A method is bound to the graph that it was trained on."""

    def __init__(self, method: type[Method], reason: str) -> None:
        super().__init__(f"{method.__name__} cannot be tested on another graph: {reason}")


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
    model = _rebuilt(method, params, problem, file, device)
    if not _scores_match(model, problem, safetensors.torch.load(file)[SCORES], TOLERANCE):
        raise NotRestorable(
            method,
            "with them it gives other scores than it gave after training. Keep all that it learns "
            "in parameters or in buffers (`register_buffer`), and let `predict` change nothing "
            "and draw only from `episodes.seeds`.",
        )
    return model


def moved(
    method: type[Method],
    params: Parameters,
    problem: Problem,
    file: bytes,
    graph: Graph,
    device: torch.device = CPU,
) -> Method:
    """The trained model, on a graph in which its training examples' ids mean nothing."""
    assert isinstance(problem.inputs, Graph)
    stepped: list[object] = []
    with register_optimizer_step_pre_hook(lambda optimizer, *_: stepped.append(optimizer)):
        expected = _training_scores(restored(method, params, problem, file, device), problem)
    if stepped:
        raise NotMovable(
            method,
            "`fit` would train there too. Let a parameter named `steps` bound all its training.",
        )
    at_home = _rebuilt(method, params, problem.with_stand_ins(problem.inputs), file, device)
    if not _scores_match(at_home, problem, expected, TOLERANCE_ON_ONE_DEVICE):
        raise NotMovable(
            method,
            "its scores depend on its training examples, and not on its weights alone. Keep what "
            "it takes from them in parameters or buffers.",
        )
    model, saved = _untrained(method, params, problem.with_stand_ins(graph), device), _saved(file)
    built = copied_weights(model)
    for name, tensor in saved.items():
        # With as many nodes, one graph's rows would pass for the other's.
        is_per_node = len(graph) == len(problem.inputs) and len(graph) in tensor.shape
        if is_per_node or tensor.shape != built.get(name, tensor).shape:
            raise NotMovable(
                method,
                f"`{name}` is sized by the training graph. If it is not learned, keep it in an "
                "attribute, or in a buffer with `persistent=False`.",
            )
    return _with_weights(model, saved)


def _saved(file: bytes) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in safetensors.torch.load(file).items() if name != SCORES}


def _rebuilt(
    method: type[Method], params: Parameters, problem: Problem, file: bytes, device: torch.device
) -> Method:
    return _with_weights(_untrained(method, params, problem, device), _saved(file))


def _untrained(
    method: type[Method], params: Parameters, problem: Problem, device: torch.device
) -> Method:
    has_steps = "steps" in method.Params.model_fields
    stepless = params.model_copy(update={"steps": 0}) if has_steps else params
    with _faults_explained(method):
        model = fitted(method, stepless, problem, device, validating=False)
    model.params = params
    return model


def _with_weights(model: Method, weights: dict[str, Tensor]) -> Method:
    method = type(model)
    with _faults_explained(method):
        homeless = model.load_state_dict(weights, strict=False).unexpected_keys
    if homeless:
        raise NotRestorable(
            method,
            f"`{homeless[0]}` was saved, and does not exist before training. Let `fit` create it, "
            "at its full size, before the first step.",
        )
    return model


def _scores_match(model: Method, problem: Problem, expected: Tensor, tolerance: float) -> bool:
    with _faults_explained(type(model)):
        scores = _training_scores(model, problem)
    return bool((scores - expected).abs().max() <= tolerance * (expected.max() - expected.min()))


@contextmanager
def _faults_explained(method: type[Method]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise NotRestorable(
            method,
            f"with no steps and no validation it raises {type(error).__name__}: "
            f"{str(error).rstrip('.')}. Let `fit` build the whole model before its first step, "
            "and validate only if `training.can_validate`.",
        ) from error


def _training_scores(model: Method, problem: Problem) -> Tensor:
    training = problem.training(None, None, CPU)
    batch = training.episodes(CHECKED_EPISODES, rng=stream(problem.seed, "restoring"))
    return collect_scores(predictor(model), batch.episodes).double().contiguous()
