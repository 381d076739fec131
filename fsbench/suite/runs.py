"""Expanding a suite into runs, each with its id."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.methods.registry import Registered
from fsbench.names import describe_values
from fsbench.parameters import Parameters
from fsbench.protocol.identity import Identity
from fsbench.protocol.setting import AS_IN_TRAINING, PROTOCOL_VERSION, Condition, Setting
from fsbench.protocol.splits import fingerprint_without_test
from fsbench.store.weights import SavedFit
from fsbench.suite.entries import Entry
from fsbench.suite.suite import Suite
from fsbench.suite.tuned import Tuning, tuned_parameters


@dataclass(frozen=True)
class Target:
    """Another dataset than a run's own, which it is tested on."""

    source: Source
    fingerprint: str
    ids_hash: str


@dataclass(frozen=True)
class Run:
    """All that a worker needs, in a form that travels to another machine."""

    method: Registered
    params: dict[str, Any]
    changed_params: dict[str, Any]  # those that differ from their defaults
    source: Source
    fingerprint: str
    setting: Setting | None  # None if it only measures the graph's edges
    seed: int
    measures: tuple[str, ...] = ()
    saves: frozenset[str] = frozenset()
    ids_hash: str = ""  # of the examples' ids, which what it saves is labelled with
    file_checksums: dict[str, list[str]] = field(default_factory=dict)  # by a plug-in's parameter
    is_trial: bool = False  # then it is scored on validation classes, and never tested
    tuning: Tuning | None = None  # if its suite has [[tuned]] tables
    condition: Condition = AS_IN_TRAINING
    target: Target | None = None  # if the condition names a dataset
    # If its fit need not be trained again. Runs without it are repeated only if restoring fails.
    saved_fit: SavedFit | None = None

    @property
    def method_version(self) -> str:
        return self.method.version_with(self.file_checksums)

    @property
    def identity(self) -> Identity:
        return Identity(
            PROTOCOL_VERSION,
            self.method.name,
            self.method_version,
            self.changed_params,
            self.source.name,
            self.fingerprint,
            self.setting,
            self.seed,
            self.method.uses_labels,
            self.condition,
        )

    @cached_property
    def group_id(self) -> str:
        return self.identity.group_id

    @cached_property
    def id(self) -> str:
        return self.identity.run_id

    @cached_property
    def fit_id(self) -> str | None:
        return self.identity.fit_id

    def __str__(self) -> str:
        changes = describe_values(self.changed_params)
        setting = f", {self.setting}" if self.setting else ""
        test = f", tested {self.condition}" if self.condition else ""
        return f"{self.method.name}{changes} on {self.source.name}{setting}, seed {self.seed}{test}"


# What a worker is dealt: the runs of one fit, one run that trains nothing, or a trial's draws.
FitRuns = tuple[Run, ...]


@dataclass(frozen=True)
class SweepPoint:
    """One entry of a suite, at one point of its sweep."""

    entry: Entry
    swept: dict[str, Any]
    params: Parameters

    @property
    def label(self) -> str:
        return self.entry.name + describe_values(self.swept)

    @property
    def title(self) -> str:
        return self.entry.title + describe_values(self.swept)


def sweep_points(suite: Suite, source: Source) -> list[SweepPoint]:
    return [
        SweepPoint(entry, swept, params)
        for entry in suite.entries_for(source)
        for swept, params in entry.sweep(source.name)
    ]


def expand_runs(
    suite: Suite,
    point: SweepPoint,
    source: Source,
    dataset: Dataset,
    targets: Mapping[str, Target] = MappingProxyType({}),
) -> Iterator[Run]:
    """`targets` are the datasets of [test] that could be loaded."""
    entry, tables = point.entry, suite.file.tuned
    fingerprint = partial(fingerprint_without_test, dataset)
    settings = [None] if suite.edges_only else suite.file.settings(dataset)
    for setting in settings:
        params, tuning = point.params, None
        if tables and setting:
            params, tuning = tuned_parameters(
                tables, entry, params, source.name, setting, fingerprint
            )
        run = make_run(entry.method, params, source, dataset, setting)
        run = replace(run, measures=suite.measures(entry), saves=suite.saves(entry), tuning=tuning)
        for tested in _under_each(suite.file.test.conditions(), run, targets):
            yield from (replace(tested, seed=seed) for seed in suite.seeds)


def _under_each(
    conditions: Iterable[Condition], run: Run, targets: Mapping[str, Target]
) -> Iterator[Run]:
    for asked in conditions:
        condition = asked.departing_from(run.setting, run.source.name) if run.setting else asked
        if condition.dataset is None:
            yield replace(run, condition=condition)
        elif target := targets.get(condition.dataset):
            condition = replace(condition, fingerprint=target.fingerprint)
            yield replace(run, condition=condition, target=target)


def make_run(
    method: Registered,
    params: Parameters,
    source: Source,
    dataset: Dataset,
    setting: Setting | None,
) -> Run:
    """With the seed 0."""
    values, defaults = (model.model_dump(mode="json") for model in (params, type(params)()))
    return Run(
        method,
        values,
        {key: value for key, value in values.items() if value != defaults[key]},
        source,
        dataset.fingerprint,
        setting,
        seed=0,
        ids_hash=dataset.ids_hash,
        file_checksums=method.file_checksums(values),
    )


def by_fit(runs: Iterable[Run]) -> list[FitRuns]:
    """In order of first appearance."""
    fits: dict[str, FitRuns] = {}
    for run in runs:
        key = run.fit_id or run.id
        fits[key] = (*fits.get(key, ()), run)
    return list(fits.values())
