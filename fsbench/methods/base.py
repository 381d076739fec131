"""The interface between a method and the harness."""

import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from fsbench.data.dataset import Task
from fsbench.data.graphs import Graph, GraphSet
from fsbench.parameters import Parameters
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.problem import Problem
from fsbench.protocol.randomness import stream
from fsbench.protocol.training import Training

CPU = torch.device("cpu")


class Method(nn.Module, ABC):
    """A model that learns in `fit` and scores episodes in `predict`.

    A subclass's docstring says where it departs from its paper.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""  # its row in tables, if not its name
    citation: ClassVar[str] = ""
    task: ClassVar[Task]
    version: ClassVar[int] = 1  # goes up whenever the method's numbers or defaults change
    transductive: ClassVar[bool] = False  # whether a query's scores depend on the other queries
    control: ClassVar[bool] = False
    uses_labels: ClassVar[bool] = True  # whether it trains on the training classes' labels

    Params: ClassVar[type[Parameters]] = Parameters
    # For the contract checks, which train briefly, if the defaults are too slow for them.
    check_params: ClassVar[Mapping[str, object]] = {}

    def __init__(self, params: Parameters, device: torch.device = CPU) -> None:
        super().__init__()
        self.params = params
        self.device = device
        self.kept_step: int | None = None

    @abstractmethod
    def fit(self, inputs: Any, training: Training, /) -> None:
        """Build the model and train it."""

    @abstractmethod
    def predict(self, episodes: Episodes) -> Tensor:
        """Scores, [episodes, queries, way]. The highest is the prediction.

        Called in evaluation mode and without gradients. `way` may be smaller in validation.
        """

    @classmethod
    def fitted(cls, params: Parameters, problem: Problem, device: torch.device = CPU) -> Self:
        """Seed every global generator from the problem, and train."""
        seed = int(stream(problem.seed, "model").integers(2**32))
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)
        method = cls(params, device)
        training = problem.training(method.evaluate, getattr(params, "train_query", None), device)
        with _subnormals_flushed():
            # A copy, so that a method which edits its inputs cannot affect a later run.
            method.fit(copy.deepcopy(problem.dataset.inputs), training)
        method.kept_step = training.kept_step
        return method

    @torch.no_grad()
    def evaluate(self, episodes: Episodes) -> Tensor:
        """`predict` in evaluation mode, leaving the mode as it was."""
        modes = {module: module.training for module in self.modules()}
        self.eval()
        scores = self.predict(episodes.to(self.device))
        for module, mode in modes.items():
            module.training = mode
        return scores


class NodeMethod(Method):
    task = "node"

    @abstractmethod
    def fit(self, graph: Graph, training: Training, /) -> None: ...


class GraphMethod(Method):
    task = "graph"

    @abstractmethod
    def fit(self, graphs: GraphSet, training: Training, /) -> None: ...


@contextmanager
def _subnormals_flushed() -> Iterator[None]:
    """A model that fits its labels has gradients below 1e-38, on which Intel CPUs are very slow."""
    was_flushing = not torch.tensor(1e-39, dtype=torch.float32, device=CPU)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
