"""What the database holds for each cell of a suite's table."""

import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from duckdb import DuckDBPyConnection

from fsbench.report.statistics import half_width
from fsbench.store.published import TITLES
from fsbench.store.query import fetch_dicts

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Spread(StrEnum):
    seeds = "seeds"
    episodes = "episodes"
    ci95 = "ci95"

    @property
    def meaning(self) -> str:
        return {
            "seeds": "the sample standard deviation, over seeds, of each seed's mean accuracy",
            "episodes": "the sample standard deviation over the test episodes of all seeds",
            "ci95": "half the width of the mean's 95% t-interval over seeds",
        }[self]


class Column(NamedTuple):
    dataset: str
    way: int
    shot: int
    class_percent: float
    label_percent: float

    @property
    def availability(self) -> str:
        return f"{self.class_percent:g}%/{self.label_percent:g}%"

    @property
    def restricted(self) -> bool:
        return (self.class_percent, self.label_percent) != (100, 100)

    @property
    def setting(self) -> str:
        episode = f"{self.way}-way {self.shot}-shot"
        return f"{episode} {self.availability}" if self.restricted else episode

    @property
    def order(self) -> tuple[float, ...]:
        return self.way, self.shot, -self.class_percent, -self.label_percent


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
    dataset_position: int
    task: str
    generated: bool
    group_id: str
    sequence: int  # of the invocation that asked for it
    method: str | None
    method_version: str | None
    protocol_version: int | None
    query: int | None
    holdout: int | None
    changed_params: dict[str, Any]
    transductive: bool | None
    uses_labels: bool | None
    episodes: int | None
    seeds: int
    mean: float | None
    std_over_seeds: float | None
    std_over_episodes: float | None
    validation_by_seed: dict[int, float]
    train_seconds: float | None
    seconds: float | None
    available_classes: float | None
    available_labels: float | None
    untrained: int | None  # seeds on which validation kept the initial weights
    failed: int | None
    skip_reason: str | None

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

    def spread(self, kind: Spread) -> float | None:
        if kind == Spread.episodes:
            return self.std_over_episodes
        if kind == Spread.seeds or self.std_over_seeds is None:
            return self.std_over_seeds
        return half_width(self.std_over_seeds, self.seeds)


def dataset_heading(title: str, generated: bool) -> str:
    return f"{title} (generated)" if generated else title


def read_results(connection: DuckDBPyConnection, suite: str) -> list[Result]:
    sql = Path(__file__).with_name("results.sql").read_text(encoding="utf-8")
    rows = fetch_dicts(connection, sql, suite)
    for row in rows:
        row["column"] = Column(*(row.pop(name) for name in Column._fields))
        row["swept"] = json.loads(row["swept"])
        row["changed_params"] = json.loads(row["changed_params"] or "{}")
        row["validation_by_seed"] = dict(row["validation_by_seed"] or ())
    return _with_distinct_titles([Result(**row) for row in rows])


def _with_distinct_titles(results: list[Result]) -> list[Result]:
    """An entry has its latest title. If that is another's too, it gains the entry's name."""
    titles = {r.entry: r.entry_title for r in sorted(results, key=lambda r: r.sequence)}
    owners = grouped((TITLES | titles).items(), lambda pair: pair[1].casefold())
    for entry, title in titles.items():
        if len(owners[title.casefold()]) > 1 and TITLES.get(entry) != title:
            titles[entry] = f"{title} [{entry}]"
    return [replace(r, title=titles[r.entry] + r.label.removeprefix(r.entry)) for r in results]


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
