"""The cells that an accuracy table shows: measured, published or both, by row and column."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fsbench.data.catalogue import CATALOGUE
from fsbench.report.columns import Column
from fsbench.report.mixing import Mixing
from fsbench.report.published import Published
from fsbench.report.results import Result, in_column_order, sorted_columns
from fsbench.report.significance import Verdict
from fsbench.store.published import TITLES


@dataclass(frozen=True)
class Grid:
    measured: dict[tuple[str, Column], Result]  # by label and column
    published: dict[tuple[str, Column], Published]
    rows: dict[str, str]  # titles, by label
    columns: list[Column]
    datasets: dict[str, str]  # titles, by name
    tasks: dict[str, str]  # by dataset
    verdicts: dict[tuple[str, Column], Verdict] = field(default_factory=dict)  # against one row

    @property
    def finished(self) -> list[Result]:
        return [result for result in self.measured.values() if result.seeds]

    @cached_property
    def mixing(self) -> Mixing:
        return Mixing(self.finished)

    def is_ranked(self, result: Result) -> bool:
        return result.is_rankable and not self.mixing.has_other_setting(result)

    @cached_property
    def most_runs(self) -> int:
        return max((result.runs for result in self.finished), default=0)


def make_grid(results: Sequence[Result], figures: Sequence[Published], source: str | None) -> Grid:
    """Datasets without results are left out. The figures of `source` are all shown."""
    shown = {result.column.dataset for result in results if result.seeds}
    results = [result for result in results if result.column.dataset in shown]
    measured = {(result.label, result.column): result for result in results}
    published = {
        key: figure
        for figure in figures
        if (
            figure.fits(measured[key])
            if (key := (figure.method, figure.column)) in measured
            else figure.source == source
        )
    }
    paper = [figure for figure in published.values() if figure.source == source]
    rows = {figure.method: TITLES[figure.method] for figure in paper}
    rows |= {result.label: result.title for result in results}
    sources = [CATALOGUE[figure.column.dataset] for figure in paper]
    datasets = {source.name: source.title for source in sources}
    datasets |= {r.column.dataset: r.dataset_title for r in in_column_order(results)}
    tasks: dict[str, str] = {source.name: source.task for source in sources}
    tasks |= {result.column.dataset: result.task for result in results}
    columns = sorted_columns({column for _, column in [*measured, *published]}, list(datasets))
    return Grid(measured, published, rows, columns, datasets, tasks)
