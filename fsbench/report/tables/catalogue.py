"""The tables that can be asked for, by number or name, and any suite's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.names import resolve
from fsbench.report.layout import Request, Table
from fsbench.report.studies import read_studies
from fsbench.report.suites import NoResults, default_suite, find_suite, suite_name
from fsbench.report.tables.accuracy import accuracy_table
from fsbench.report.tables.anchors import anchors_table
from fsbench.report.tables.datasets import datasets_table
from fsbench.report.tables.leaderboard import leaderboard_table
from fsbench.report.tables.tuning import tuning_table
from fsbench.store.origins import Origin, read_origins


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    title: str
    suites: tuple[str, ...]
    build: Callable[..., Table | None]
    filled_by: str = ""  # if not by running its suites

    @property
    def command(self) -> str:
        return "; ".join(f"fsbench run {suite}" for suite in self.suites) or self.filled_by

    def table(self, connection: DuckDBPyConnection, request: Request) -> Table | None:
        suites = [default_suite(connection, name) for name in self.suites]
        return self.build(connection, request, *suites, title=self.title)


def _paper(number: str, suite: str, title: str, source: str) -> Layout:
    build = partial(accuracy_table, source=source)
    return Layout((number, suite), f"Table {number}: {title}", (suite,), build)


_BOARDS = "node-leaderboard", "graph-leaderboard"
LAYOUTS = [
    _paper("1", "faith-main", "Few-shot graph classification", "faith-main"),
    Layout(("2", "datasets"), "Table 2: Datasets", (), datasets_table, "fsbench data fetch"),
    _paper("3", "teg-main", "Few-shot node classification", "teg-main"),
    _paper("4", "diversity", "Accuracy as classes and labels become scarce", "teg-diversity"),
    Layout(
        ("5", "anchors"),
        "Table 5: Zeros among TEG's structural features",
        ("teg-anchors",),
        anchors_table,
    ),
    Layout(("leaderboard",), "Leaderboard", _BOARDS, leaderboard_table),
    Layout(("tuning",), "Tuning", (), tuning_table, "fsbench tune SUITE --trials N --out FILE"),
]
_BY_SUITE = {layout.suites[0]: layout for layout in LAYOUTS if len(layout.suites) == 1}


def named_table(connection: DuckDBPyConnection, name: str, request: Request) -> Table:
    layouts = {alias: layout for layout in LAYOUTS for alias in layout.names}
    layout = layouts[resolve(name, layouts, "table")]
    if table := layout.table(connection, request):
        return table
    raise NoResults(f"Table '{name}' has no results yet. To fill it: {layout.command}")


def suite_table(connection: DuckDBPyConnection, typed: str, request: Request) -> Table:
    """By a suite's name or file."""
    try:
        suite = find_suite(connection, typed).suite
    except NoResults:
        # A paper's own figures need no run.
        layout = _BY_SUITE.get(Path(typed).stem.casefold())
        if layout and request.published and (table := layout.table(connection, request)):
            return table
        raise
    return stored_suite_table(connection, suite, request)


def stored_suite_table(connection: DuckDBPyConnection, suite: str, request: Request) -> Table:
    [origin] = (origin for origin in read_origins(connection) if origin.suite == suite)
    if table := _suite_table(connection, origin, request):
        return table
    target = origin.name if origin.shipped else f"{origin.name}.toml"
    raise NoResults(f"The suite {suite} has no results yet. To fill it: fsbench run {target}")


def all_tables(connection: DuckDBPyConnection, request: Request) -> list[Table]:
    """Every table that has results, or published figures if those are asked for."""
    stored = sorted(read_origins(connection))
    if not stored and not request.published and not read_studies(connection):
        raise NoResults("There are no results yet. To get some: fsbench run quickstart")
    shown = {default_suite(connection, name) for name in _BY_SUITE}
    tables = [layout.table(connection, request) for layout in LAYOUTS]
    tables += [_suite_table(connection, one, request) for one in stored if one.suite not in shown]
    return [table for table in tables if table]


def _suite_table(connection: DuckDBPyConnection, origin: Origin, request: Request) -> Table | None:
    suite, name = origin.suite, suite_name(connection, origin.suite)
    if layout := _BY_SUITE.get(origin.name):
        title = layout.title if name == origin.name else f"{layout.title} ({name})"
        return layout.build(connection, request, suite, title=title)
    query = "SELECT description FROM suites WHERE suite = ?"
    [(description,)] = connection.execute(query, [suite]).fetchall()
    title = f"{name}: {description}" if description else name
    return accuracy_table(connection, request, suite, title=title) or anchors_table(
        connection, replace(request, published=False), suite, title=title
    )
