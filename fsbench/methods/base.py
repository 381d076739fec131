"""The interface between a method and the harness."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from fsbench.data.dataset import Task
from fsbench.data.graphs import Graph, GraphSet
from fsbench.methods.evaluation import predictor
from fsbench.parameters import Parameters
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import SearchSpace

CPU = torch.device("cpu")


class Method(nn.Module, ABC):
    """A model that learns in `fit` and scores episodes in `predict`.

    If an example has a vector that depends on no episode, `embed_examples(ids)` gives it, from
    [examples] to [examples, width]. A subclass's docstring says where it departs from its paper.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""  # its row in tables, if not its name
    citation: ClassVar[str] = ""
    task: ClassVar[Task]
    version: ClassVar[int] = 1  # goes up whenever the method's numbers or defaults change
    transductive: ClassVar[bool] = False  # whether a query's scores depend on the other queries
    control: ClassVar[bool] = False
    uses_labels: ClassVar[bool] = True  # whether it trains on the training classes' labels
    way_limited: ClassVar[bool] = False  # whether it cannot score more classes than in training
    # On one core, at its defaults. Only the order of work depends on it.
    typical_seconds: ClassVar[float] = 100
    # Whether episodes' ids stay on the CPU, as suits a method that slices SciPy matrices with them.
    ids_on_host: ClassVar[bool] = False

    Params: ClassVar[type[Parameters]] = Parameters
    # What `fsbench tune` varies, besides any parameters named `lr` and `weight_decay`.
    search_space: ClassVar[SearchSpace] = {}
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

        Called in evaluation mode and without gradients. The way and shot may not be training's.
        """

    def evaluate(self, episodes: Episodes) -> Tensor:
        """`predict` in evaluation mode, for the method's own use. The harness never calls it."""
        return predictor(self)(episodes)


class NodeMethod(Method):
    task = "node"

    @abstractmethod
    def fit(self, graph: Graph, training: Training, /) -> None: ...


class GraphMethod(Method):
    task = "graph"

    @abstractmethod
    def fit(self, graphs: GraphSet, training: Training, /) -> None: ...
