"""A suite with every name resolved. Loading one reads no data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fsbench.data.own.sources import source_makers
from fsbench.data.source import Source
from fsbench.errors import UserError, warn_once
from fsbench.methods.evaluation import has_embeddings
from fsbench.methods.measures.registry import MEASURES
from fsbench.methods.registry import available_methods
from fsbench.names import resolve_all
from fsbench.protocol.inductive import ALREADY_INDUCTIVE
from fsbench.protocol.transfer import check_text_models
from fsbench.suite.entries import Entry, build_entries
from fsbench.suite.extending import read_extended
from fsbench.suite.locate import is_shipped, locate_suite
from fsbench.suite.schema import SuiteFile
from fsbench.suite.spaces import checked_space
from fsbench.validation import located, respelled, validated

MOST_RUNS = 100_000
SAVABLE = "predictions", "weights", "embeddings"


@dataclass(frozen=True)
class Suite:
    path: Path
    file: SuiteFile  # its lists are the file's own, whatever the command line chose
    entries: list[Entry]
    sources: list[Source]
    seeds: Sequence[int]
    save: list[str]
    test_sources: list[Source]  # those of [test]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def is_shipped(self) -> bool:
        return is_shipped(self.path)

    @property
    def edges_only(self) -> bool:
        """Whether it takes only measures that need no features, and so trains nothing."""
        measures = self.file.measure
        return bool(measures) and all(MEASURES[name].edges_only for name in measures)

    def measures(self, entry: Entry) -> tuple[str, ...]:
        names = sorted(self.file.measure)
        return tuple(name for name in names if MEASURES[name].method == entry.method.name)

    def saves(self, entry: Entry) -> frozenset[str]:
        """What is asked for, as far as the entry's runs have it."""
        if self.edges_only:
            return frozenset()
        asked = frozenset(self.save)
        return asked if has_embeddings(entry.method.load()) else asked - {"embeddings"}

    def entries_for(self, source: Source) -> list[Entry]:
        return [
            entry
            for entry in self.entries
            if entry.method.load().task == source.task
            and (self.measures(entry) or not self.edges_only)
        ]

    @property
    def size(self) -> int:
        file = self.file
        settings = max(len(file.ways), 1) * len(file.shots) * len(file.availability) * file.splits
        settings *= len(file.inductive) * math.prod(map(len, file.test.axes))
        rows = sum(
            entry.sweep_size(source.name)
            for source in self.sources
            for entry in self.entries_for(source)
        )
        return rows * (1 if self.edges_only else settings) * len(self.seeds)


def load_suite(
    name_or_path: str | Path,
    *,
    datasets: Sequence[str] = (),
    methods: Sequence[str] = (),
    seeds: int | None = None,
    assignments: Sequence[str] = (),
    save: Sequence[str] = (),
    plugins: Sequence[Path] = (),
) -> Suite:
    """Read a suite. `datasets`, `methods` and `seeds` replace the file's; the others add."""
    path = locate_suite(name_or_path)
    table = read_extended(path)
    with located(path.name):
        file = validated(SuiteFile, table)
        sources = source_makers(file.data, path)
        registered = available_methods([*(path.parent / name for name in file.plugins), *plugins])
        entries = build_entries(file, registered, sources, assignments)
        file.datasets = resolve_all(file.datasets, sources, "dataset")
        file.test.datasets = resolve_all(file.test.datasets, sources, "dataset")
        file.methods = resolve_all(file.methods, entries, "method")
        file.measure = resolve_all(file.measure, MEASURES, "measure")
        file.search = respelled(file.search, entries, "method")
        for name, table in file.search.items():
            with located(f"[search.{name}]"):
                file.search[name] = checked_space(table, entries[name].method)
        file.save = resolve_all(file.save, SAVABLE, "thing to save")
    files = {plugin.resolve() for plugin in plugins}
    added = [name for name, one in registered.items() if one.plugin and one.plugin.path in files]
    chosen = resolve_all(methods or [*file.methods, *added], entries, "method")
    suite = Suite(
        path.absolute(),
        file,
        [entries[name] for name in chosen],
        [sources[name]() for name in resolve_all(datasets or file.datasets, sources, "dataset")],
        file.seeds if seeds is None else range(seeds),
        [*file.save, *resolve_all(save, SAVABLE, "thing to save")],
        [sources[name]() for name in file.test.datasets],
    )
    with located(path.name):
        _check(suite)
        _check_conditions(suite)
    meeting = {entry.name for source in suite.sources for entry in suite.entries_for(source)}
    if idle := [name for name in added if name in chosen and name not in meeting]:
        warn_once(f"The suite has no dataset for {', '.join(idle)}. Name one with --dataset.")
    return suite


def _check(suite: Suite) -> None:
    for name in suite.file.measure:
        if not any(name in suite.measures(entry) for entry in suite.entries):
            raise UserError(f"The measure '{name}' needs the method {MEASURES[name].method}.")
    if suite.size > MOST_RUNS:
        raise UserError(
            f"This is {suite.size:,} runs, and the limit is {MOST_RUNS:,}. "
            "Use fewer seeds, settings or swept values, or split the suite."
        )
    if suite.size == 0:
        raise UserError(
            f"There is nothing to run: the methods classify {suite.entries[0].method.load().task}s "
            f"and the datasets are for classifying {suite.sources[0].task}s."
        )


def _check_conditions(suite: Suite) -> None:
    file, sources = suite.file, [source for source in suite.sources if suite.entries_for(source)]
    if file.measure and (any(file.inductive) or any(file.test.conditions())):
        raise UserError("`measure` takes no [test] or `inductive`. Give it a suite of its own.")
    for source in sources:
        with located(source.name):
            if source.task == "graph" and any(file.inductive):
                raise UserError(ALREADY_INDUCTIVE)
        for other in suite.test_sources:
            if other.name != source.name:
                check_text_models(source, other)
