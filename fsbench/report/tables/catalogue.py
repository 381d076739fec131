"""The tables that can be asked for, by number or name, and any suite's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.report.layout import Request, Table
from fsbench.report.tables.accuracy import accuracy_table
from fsbench.report.tables.anchors import anchors_table
from fsbench.report.tables.datasets import datasets_table
from fsbench.report.tables.leaderboard import leaderboard_table
from fsbench.suite.locate import shipped_suites


class NoResults(UserError):
    """There is nothing to show yet. The message has the command that fills it."""


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    title: str
    suites: tuple[str, ...]
    build: Callable[..., Table | None]

    @property
    def command(self) -> str:
        return "; ".join(f"fsbench run {suite}" for suite in self.suites) or "fsbench data fetch"

    def table(self, connection: DuckDBPyConnection, request: Request) -> Table | None:
        return self.build(connection, request, title=self.title)


def _paper(number: str, suite: str, title: str, source: str) -> Layout:
    build = partial(accuracy_table, suite=suite, source=source)
    return Layout((number, suite), f"Table {number}: {title}", (suite,), build)


_BOARDS = "node-leaderboard", "graph-leaderboard"
LAYOUTS = [
    _paper("1", "faith-main", "Few-shot graph classification", "faith-main"),
    Layout(("2", "datasets"), "Table 2: Datasets", (), datasets_table),
    _paper("3", "teg-main", "Few-shot node classification", "teg-main"),
    _paper("4", "diversity", "Accuracy as classes and labels become scarce", "teg-diversity"),
    Layout(
        ("5", "anchors"),
        "Table 5: Zeros among TEG's structural features",
        ("teg-anchors",),
        partial(anchors_table, suite="teg-anchors"),
    ),
    Layout(("leaderboard",), "Leaderboard", _BOARDS, partial(leaderboard_table, suites=_BOARDS)),
]
_BY_SUITE = {layout.suites[0]: layout for layout in LAYOUTS if len(layout.suites) == 1}


def named_table(connection: DuckDBPyConnection, name: str, request: Request) -> Table:
    layouts = {alias: layout for layout in LAYOUTS for alias in layout.names}
    layout = layouts[resolve(name, layouts, "table")]
    if table := layout.table(connection, request):
        return table
    raise NoResults(f"Table '{name}' has no results yet. To fill it: {layout.command}")


def suite_table(connection: DuckDBPyConnection, name: str, request: Request) -> Table:
    suite = resolve_suite(connection, name)
    if table := _suite_table(connection, suite, request):
        return table
    target = suite if suite in shipped_suites() else f"{suite}.toml"
    raise NoResults(f"The suite {suite} has no results yet. To fill it: fsbench run {target}")


def all_tables(connection: DuckDBPyConnection, request: Request) -> list[Table]:
    """Every table that has results, or published figures if those are asked for."""
    stored = stored_suites(connection)
    if not stored and not request.published:
        raise NoResults("There are no results yet. To get some: fsbench run quickstart")
    tables = [layout.table(connection, request) for layout in LAYOUTS]
    tables += [_suite_table(connection, name, request) for name in stored if name not in _BY_SUITE]
    return [table for table in tables if table]


def resolve_suite(connection: DuckDBPyConnection, name: str) -> str:
    """The suite that a name or a file's path means."""
    stem = Path(name).stem if name.casefold().endswith(".toml") else name
    return resolve(stem, [*shipped_suites(), *stored_suites(connection)], "suite")


def _suite_table(connection: DuckDBPyConnection, suite: str, request: Request) -> Table | None:
    if suite in _BY_SUITE:
        return _BY_SUITE[suite].table(connection, request)
    description = stored_suites(connection).get(suite)
    title = f"{suite}: {description}" if description else suite
    return accuracy_table(connection, request, suite=suite, title=title) or anchors_table(
        connection, replace(request, published=False), suite=suite, title=title
    )


def stored_suites(connection: DuckDBPyConnection) -> dict[str, str]:
    return dict(connection.execute("SELECT suite, description FROM suites ORDER BY 1").fetchall())
