"""Training a method on a problem. The harness seeds it, and keeps its curves."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch

from fsbench.methods.base import CPU, Method
from fsbench.methods.divergence import divergence_named
from fsbench.methods.evaluation import ids_device, predictor
from fsbench.methods.generators import seed_generators
from fsbench.parameters import Parameters
from fsbench.protocol.curves import Curves
from fsbench.protocol.problem import Problem
from fsbench.protocol.randomness import stream

Model = TypeVar("Model", bound=Method)


def fitted(
    method: type[Model],
    params: Parameters,
    problem: Problem,
    device: torch.device = CPU,
    *,
    curves: Curves | None = None,
    validating: bool = True,
) -> Model:
    """The trained model. `curves` gets what was logged, even if training fails."""
    curves = curves or Curves()
    seed_generators(int(stream(problem.seed, "model").integers(2**32)))
    model = method(params, device)
    training = problem.training(
        predictor(model) if validating else None,
        getattr(params, "train_query", None),
        device,
        curves,
    )
    training.ids_device = ids_device(model)
    with divergence_named(model, curves), _subnormals_flushed():
        try:
            # A copy, so that a method which edits its inputs cannot affect a later run.
            model.fit(copy.deepcopy(problem.inputs), training)
        finally:
            curves.record()
    model.kept_step = None if training.kept_step is None else int(training.kept_step)
    return model


@contextmanager
def _subnormals_flushed() -> Iterator[None]:
    """A model that fits its labels has gradients below 1e-38, on which Intel CPUs are very slow.

    They make a run of TEG with few labels up to 3.5 times as long (benchmarks/workarounds.py).
    """
    was_flushing = not torch.tensor(1e-39, dtype=torch.float32, device=CPU)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
