"""The keys of a suite file. docs/suites.md describes them."""

import itertools
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator

from fsbench.data.dataset import Dataset
from fsbench.protocol.setting import Condition, Setting
from fsbench.protocol.splits import largest_way
from fsbench.validation import located, validated

T = TypeVar("T")
MOST_SPLITS = 100


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _pair(value: Any) -> tuple[Any, ...]:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("Each entry is a pair of percentages, as in [[50, 10], [30, 2]]")
    return tuple(value)


def _seeds(value: Any) -> Sequence[int]:
    numbers = as_list(value)
    if not value or not all(type(number) is int and 0 <= number < 2**63 for number in numbers):
        raise ValueError("Give a count from 1 up, or a list of whole numbers from 0 up")
    return list(dict.fromkeys(value)) if isinstance(value, list) else range(value)


# One value stands for a list of one, and a repeated value counts once.
Several = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(as_list),
    AfterValidator(lambda values: list(dict.fromkeys(values))),
]
Percent = Annotated[float, Field(gt=0, le=100)]
Positive = Annotated[int, Field(ge=1, le=1_000_000)]
Way = Annotated[Positive, Field(ge=2)]
Tables = dict[str, dict[str, Any]]
Availability = Annotated[tuple[Percent, Percent], BeforeValidator(_pair)]


class Tuned(BaseModel):
    """A [[tuned]] table: a study's best values, and what they hold for."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    entry: str
    dataset: str
    availability: Availability = (100.0, 100.0)
    split: int = 0
    holdout: int = 0
    inductive: bool = False
    # Where they were found. They serve other ways and shots too.
    way: int | None = None
    shot: int | None = None
    # One that is left out is not checked.
    method: str | None = None
    method_version: str | None = None
    fingerprint: str | None = None  # of the data, without the test classes' labels
    trials: Positive
    exhaustive: bool = False  # whether the trials covered the whole space
    validation_accuracy: float | None = None
    params: dict[str, Any] = {}
    fixed: dict[str, Any] = {}  # what its suite set, without which `params` would not hold


def _tuned(table: Any) -> Tuned:
    if not isinstance(table, dict):
        raise ValueError("Each entry is a table, headed [[tuned]]")
    with located("[[tuned]]"):
        return validated(Tuned, table)


class ConditionKeys(BaseModel):
    """A [test] table. What it leaves out is as in training."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    ways: Several[Way] = []
    shots: Several[Positive] = []
    support_noise: Several[Annotated[float, Field(ge=0, le=100)]] = [0.0]
    query_imbalance: Several[Annotated[float, Field(ge=0, le=1e6)]] = [0.0]
    datasets: Several[str] = []

    @property
    def axes(self) -> list[Sequence[Any]]:
        """The values of each field of a Condition."""
        ways, shots, datasets = (keys or [None] for keys in (self.ways, self.shots, self.datasets))
        return [ways, shots, self.support_noise, self.query_imbalance, datasets]

    def conditions(self) -> list[Condition]:
        return [Condition(*values) for values in itertools.product(*self.axes)]


def _condition_keys(table: Any) -> ConditionKeys:
    if not isinstance(table, dict):
        raise ValueError("It is a table, headed [test]")
    with located("[test]"):
        return validated(ConditionKeys, table)


class SuiteFile(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    extends: Annotated[list[str], BeforeValidator(as_list)] = []
    description: str = ""
    datasets: Several[str]
    methods: Several[str]
    ways: Several[Way] = []  # none: the number of test classes that are large enough
    shots: Several[Positive] = [5]
    availability: Several[Availability] = [(100.0, 100.0)]
    query: Positive = 5
    episodes: Annotated[int, Field(ge=1, le=100_000)] = 200
    seeds: Annotated[Sequence[int], PlainValidator(_seeds)] = range(5)
    holdout: Annotated[int, Field(ge=0, le=1_000_000)] = 0
    splits: Annotated[int, Field(ge=1, le=MOST_SPLITS)] = 1
    inductive: Several[bool] = [False]
    test: Annotated[ConditionKeys, PlainValidator(_condition_keys)] = ConditionKeys()
    measure: Several[str] = []
    save: Annotated[list[str], BeforeValidator(as_list)] = []
    plugins: Annotated[list[str], BeforeValidator(as_list)] = []
    params: Tables = {}
    variants: Tables = {}
    data: Tables = {}
    search: Tables = {}
    tuned: Annotated[list[Annotated[Tuned, PlainValidator(_tuned)]], BeforeValidator(as_list)] = []

    def settings(self, dataset: Dataset | None = None) -> list[Setting]:
        """Without `ways`, the dataset's test classes decide."""
        if self.ways or dataset is None:
            shapes = list(itertools.product(self.ways or [2], self.shots))
        else:
            shapes = [(largest_way(dataset, k + self.query, self.splits), k) for k in self.shots]
        grid = itertools.product(shapes, self.availability, range(self.splits), self.inductive)
        return [
            Setting(way, shot, self.query, self.episodes, *percents, self.holdout, split, inductive)
            for (way, shot), percents, split, inductive in grid
        ]
