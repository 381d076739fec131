"""A cell of a suite's table."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import stdev
from typing import Any, TypeVar

from fsbench.report.columns import Column
from fsbench.report.statistics import half_width
from fsbench.store.records import UNVERIFIED

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Spread(StrEnum):
    seeds = "seeds"
    episodes = "episodes"
    ci95 = "ci95"

    def meaning(self, unit: str = "seed") -> str:
        return {
            "seeds": f"the sample standard deviation, over {unit}s, of each {unit}'s mean accuracy",
            "episodes": f"the sample standard deviation over the test episodes of all {unit}s",
            "ci95": f"half the width of the mean's 95% t-interval over {unit}s",
        }[self]

    def of(self, means: Sequence[float]) -> float | None:
        """From the means of seeds or splits, which say nothing of the episodes."""
        assert self != Spread.episodes
        if len(means) < 2:
            return None
        return stdev(means) if self == Spread.seeds else half_width(stdev(means), len(means))

    @property
    def over_means(self) -> "Spread":
        """What stands in for it where no episode is known."""
        return Spread.seeds if self == Spread.episodes else self

    def name_for(self, result: "Result") -> str:
        return "splits" if self == Spread.seeds and result.has_splits else self.value


@dataclass(frozen=True)
class Result:
    """One cell. What comes from its runs is None while it has none."""

    label: str
    entry: str
    swept: dict[str, Any]
    title: str
    control: bool
    column: Column
    dataset_title: str
    train_heading: str  # of the dataset that it was trained on
    dataset_position: int
    task: str
    generated: bool
    split: int  # the first, if it has several
    has_splits: bool
    group_ids: list[str]  # one for each split
    sequence: int  # of the invocation that asked for it
    trials: int | None  # that tuned it. 0 if none did, in a suite with tuned values.
    exhaustive: bool
    tuned_params: dict[str, Any]
    method: str | None
    method_version: str | None
    protocol_version: int | None
    query: int | None
    holdout: int | None
    changed_params: dict[str, Any]
    transductive: bool | None
    uses_labels: bool | None
    episodes: int | None
    finished_splits: list[int]
    seeds: int  # that have finished, on the split that has most
    runs: int
    mean: float | None
    std_over_units: float | None  # over splits if it has them, and else over seeds
    std_over_episodes: float | None
    validation_by_unit: dict[int, float]  # by split if it has them, and else by seed
    train_seconds: float | None
    seconds: float | None
    processors: list[str] | None  # that those were timed on
    available_classes: float | None
    available_labels: float | None
    untrained: int | None  # seeds on which validation kept the initial weights
    failed: int | None
    skip_reason: str | None

    @property
    def splits(self) -> int:
        return len(self.finished_splits)

    @property
    def dataset_heading(self) -> str:
        return dataset_heading(self.dataset_title, self.generated)

    @property
    def entry_title(self) -> str:
        """The title without the swept values."""
        return self.title.removesuffix(self.label.removeprefix(self.entry))

    @property
    def is_of_a_sweep(self) -> bool:
        """Whether it is one candidate of several, and not the one selected."""
        return self.label != self.entry

    @property
    def is_unverified(self) -> bool:
        return (self.method_version or "").startswith(UNVERIFIED)

    @property
    def is_rankable(self) -> bool:
        return not (self.control or self.is_of_a_sweep or self.is_unverified)

    def spread(self, kind: Spread) -> float | None:
        if kind == Spread.episodes:
            return self.std_over_episodes
        if kind == Spread.seeds or self.std_over_units is None:
            return self.std_over_units
        return half_width(self.std_over_units, self.splits if self.has_splits else self.seeds)


def dataset_heading(title: str, generated: bool) -> str:
    return f"{title} (generated)" if generated else title


def in_column_order(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda r: (r.dataset_position, r.column.dataset, r.column.order))


def sorted_columns(columns: Iterable[Column], datasets: list[str]) -> list[Column]:
    """For columns of several suites or papers, whose dataset positions are not comparable."""
    return sorted(columns, key=lambda column: (datasets.index(column.dataset), column.order))


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """Groups in order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
