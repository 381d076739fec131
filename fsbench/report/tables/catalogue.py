"""The tables that can be asked for, by number or name, and any suite's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.report.filters import narrow, of_suite
from fsbench.report.layout import Request, Table
from fsbench.report.studies import read_studies
from fsbench.report.suites import NoResults, default_suite, find_suite, suite_name
from fsbench.report.tables.accuracy import accuracy_table
from fsbench.report.tables.anchors import anchors_table
from fsbench.report.tables.cost import cost_table
from fsbench.report.tables.datasets import datasets_table
from fsbench.report.tables.leaderboard import leaderboard_table
from fsbench.report.tables.tuning import tuning_table
from fsbench.store.origins import Origin, read_origins

NEEDS_ACCURACIES = "--against marks one table of accuracies. Give --suite, or --table 1, 3 or 4."


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    title: str
    suites: tuple[str, ...]
    build: Callable[..., Table | None]
    filled_by: str = ""  # if not by running its suites
    serves_any_suite: bool = False  # then it is of the latest, unless one is named
    takes_against: bool = False

    @property
    def command(self) -> str:
        return "; ".join(f"fsbench run {suite}" for suite in self.suites) or self.filled_by

    def table(self, connection: DuckDBPyConnection, request: Request) -> Table | None:
        if self.serves_any_suite:
            latest = read_origins(connection)
            return self.of_suite(connection, request, latest[0].suite) if latest else None
        suites = [default_suite(connection, name) for name in self.suites]
        return self.build(connection, request, *suites, title=self.title)

    def of_suite(
        self, connection: DuckDBPyConnection, request: Request, suite: str
    ) -> Table | None:
        name = suite_name(connection, suite)
        title = self.title if self.suites == (name,) else f"{self.title} ({name})"
        if self.suites or self.serves_any_suite:
            return self.build(connection, request, suite, title=title)
        only = narrow(connection, of_suite(connection, suite))
        return (
            self.build(connection, replace(request, only=only), title=title) if any(only) else None
        )


def _paper(number: str, suite: str, title: str, source: str) -> Layout:
    build = partial(accuracy_table, source=source)
    return Layout((number, suite), f"Table {number}: {title}", (suite,), build, takes_against=True)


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
    Layout(("cost",), "Cost", (), cost_table, "fsbench run SUITE", serves_any_suite=True),
]
_BY_SUITE = {layout.suites[0]: layout for layout in LAYOUTS if len(layout.suites) == 1}


def chosen_table(
    connection: DuckDBPyConnection, name: str | None, suite: str | None, request: Request
) -> Table:
    """By its name, its suite, or both."""
    if name is None:
        return suite_table(connection, suite or "", request)
    return named_table(connection, name, request, suite)


def named_table(
    connection: DuckDBPyConnection, name: str, request: Request, suite: str | None = None
) -> Table:
    """`suite`, a name or a file, replaces the table's own."""
    layouts = {alias: layout for layout in LAYOUTS for alias in layout.names}
    layout = layouts[resolve(name, layouts, "table")]
    if request.against and not layout.takes_against:
        raise UserError(NEEDS_ACCURACIES)
    if suite is None:
        table = layout.table(connection, request)
    else:
        table = layout.of_suite(connection, request, find_suite(connection, suite).suite)
    if table:
        return table
    if suite is not None and layout.suites:
        raise NoResults(f"The suite {suite} has no results for the table '{name}'.")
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
    if request.against:
        raise UserError(NEEDS_ACCURACIES)
    stored = sorted(read_origins(connection))
    if not stored and not request.published and not read_studies(connection):
        raise NoResults("There are no results yet. To get some: fsbench run quickstart")
    shown = {default_suite(connection, name) for name in _BY_SUITE}
    tables = [
        layout.table(connection, request) for layout in LAYOUTS if not layout.serves_any_suite
    ]
    tables += [_suite_table(connection, one, request) for one in stored if one.suite not in shown]
    if not any(tables):
        raise NoResults("No run has finished yet. `fsbench status` says why.")
    return [table for table in tables if table]


def _suite_table(connection: DuckDBPyConnection, origin: Origin, request: Request) -> Table | None:
    suite, name = origin.suite, suite_name(connection, origin.suite)
    if layout := _BY_SUITE.get(origin.name):
        return layout.of_suite(connection, request, suite)
    query = "SELECT description FROM suites WHERE suite = ?"
    [(description,)] = connection.execute(query, [suite]).fetchall()
    title = f"{name}: {description}" if description else name
    return accuracy_table(connection, request, suite, title=title) or anchors_table(
        connection, replace(request, published=False), suite, title=title
    )
