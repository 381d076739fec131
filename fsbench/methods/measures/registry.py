"""The measures that a suite can ask for by name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from fsbench.data.dataset import Dataset
from fsbench.methods.measures.anchors import anchors
from fsbench.methods.measures.equivariance import equivariance
from fsbench.protocol.measurement import Measurement

# Fixed, since a run's measurements must follow from its id.
EQUIVARIANCE_EPISODES = 100


class MeasureInputs(NamedTuple):
    params: Any
    dataset: Dataset
    seed: int
    model: Any = None  # these two only for measures that need more than the edges
    training: Any = None


class Measure(NamedTuple):
    method: str
    edges_only: bool
    take: Callable[[MeasureInputs], list[Measurement]]


MEASURES = {
    "anchors": Measure(
        "teg", True, lambda s: anchors(s.params, s.dataset.inputs.adjacency, s.seed)
    ),
    "equivariance": Measure(
        "teg", False, lambda s: equivariance(s.model, s.training, EQUIVARIANCE_EPISODES, s.seed)
    ),
}
