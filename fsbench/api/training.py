"""Making a fit in this process: by training, or from weights."""

import logging
from collections.abc import Mapping
from typing import Any

import pandas as pd
import torch

from fsbench.api.fits import Fit, as_in_a_worker
from fsbench.api.running import make_problem
from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph
from fsbench.errors import UserError
from fsbench.methods.base import Method
from fsbench.methods.fitting import fitted
from fsbench.methods.registry import available_methods, built_in_methods
from fsbench.methods.restoring import copied_weights, moved, restored, weights_file
from fsbench.methods.sandbox import Sandbox
from fsbench.names import resolve
from fsbench.parameters import Parameters
from fsbench.protocol.curves import Curves
from fsbench.protocol.problem import Problem
from fsbench.runner.devices import parse_devices
from fsbench.validation import validated

log = logging.getLogger(__name__)


def fit(
    method: str | type[Method],
    dataset: str | Dataset,
    *,
    way: int,
    shot: int,
    query: int = 5,
    episodes: int = 200,
    availability: tuple[float, float] = (100, 100),
    holdout: int = 0,
    seed: int = 0,
    split: int = 0,
    inductive: bool = False,
    params: Mapping[str, Any] | None = None,
    device: str = "cpu",
) -> Fit:
    """Train one method in this process, as a suite would. Nothing is stored."""
    if isinstance(method, str):
        methods = available_methods()
        method, sandbox = methods[resolve(method, methods, "method")].start()
    elif isinstance(method, type) and issubclass(method, Method):
        sandbox = Sandbox(given=method not in built_in_methods().values())
    else:
        raise UserError("Give a method's name or its class, which fsbench then builds.")
    checked = validated(method.Params, params or {}, "parameter")
    keys = {"query": query, "episodes": episodes, "holdout": holdout, "inductive": inductive}
    problem = make_problem(
        dataset, seed, split, ways=way, shots=shot, availability=[[*availability]], **keys
    )
    if method.task != problem.dataset.task:
        raise UserError(f"The method classifies {method.task}s, not {problem.dataset.task}s.")
    return trained_fit(method, checked, problem, torch.device(parse_devices(device)[0]), sandbox)


def trained_fit(
    method: type[Method],
    params: Parameters,
    problem: Problem,
    device: torch.device,
    sandbox: Sandbox,
) -> Fit:
    curves = Curves()
    with as_in_a_worker(sandbox, device):
        model = fitted(method, params, problem, device, curves=curves)
        if curves.divergence:
            log.warning(curves.divergence)
        if problem.setting.inductive:
            file = weights_file(copied_weights(model), model, problem)
            model = on_the_whole_graph(method, params, problem, file, device, model.kept_step)
        return Fit(model, problem, curves.points, sandbox)


def evaluate(
    method: str | type[Method],
    dataset: str | Dataset,
    *,
    way: int,
    shot: int,
    query: int = 5,
    episodes: int = 200,
    availability: tuple[float, float] = (100, 100),
    holdout: int = 0,
    seed: int = 0,
    split: int = 0,
    inductive: bool = False,
    params: Mapping[str, Any] | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """Train one method as `fit` does, and return its test episodes."""
    return fit(**locals()).evaluate()


def on_the_whole_graph(
    method: type[Method],
    params: Parameters,
    problem: Problem,
    file: bytes,
    device: torch.device,
    kept_step: int | None,
) -> Method:
    """From its weights. After inductive training, that graph is a new one to it."""
    graph = problem.dataset.inputs
    if problem.setting.inductive and isinstance(graph, Graph):
        model = moved(method, params, problem, file, graph, device)
    else:
        model = restored(method, params, problem, file, device)
    model.kept_step = kept_step
    return model
