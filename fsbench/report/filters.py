"""Showing only some datasets, methods, ways or shots, in any table or figure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fsbench.data.catalogue import CATALOGUE
from fsbench.names import resolve_all
from fsbench.report.columns import Column
from fsbench.report.suites import NoResults
from fsbench.store.published import TITLES

# What each field of a Filter is matched with.
FIELDS = {
    "suite_cells": (
        *("coalesce(test_dataset, dataset)", "entry"),
        *("coalesce(test_way, way)", "coalesce(test_shot, shot)"),
    ),
    "studies": ("dataset", "entry", "way", "shot"),
}
NAMES = """
    SELECT coalesce(test_dataset, dataset), entry FROM suite_cells
    UNION SELECT dataset, entry FROM studies ORDER BY ALL
"""


class Filter(NamedTuple):
    """An empty field lets everything through."""

    datasets: Sequence[str] = ()
    methods: Sequence[str] = ()
    ways: Sequence[int] = ()
    shots: Sequence[int] = ()

    def keeps(self, method: str, column: Column) -> bool:
        values = column.dataset, method, column.way, column.shot
        return all(not kept or value in kept for kept, value in zip(self, values, strict=True))

    def keeps_dataset(self, name: str) -> bool:
        return not self.datasets or name in self.datasets


def narrow(connection: DuckDBPyConnection, typed: Filter) -> Filter:
    """Hide the other cells from this connection. Returns the filter with its names spelled out."""
    if not any(typed):
        return typed
    stored = connection.execute(NAMES).fetchall()
    only = typed._replace(
        datasets=resolve_all(
            typed.datasets, [*CATALOGUE, *(name for name, _ in stored)], "dataset"
        ),
        methods=resolve_all(typed.methods, [*TITLES, *(name for _, name in stored)], "method"),
    )
    for table, fields in FIELDS.items():
        asked = {field: list(kept) for field, kept in zip(fields, only, strict=True) if kept}
        where = " AND ".join(f"{field} IN ?" for field in asked)
        # A temporary table hides the stored one, and needs no lock.
        sql = f"CREATE OR REPLACE TEMP TABLE {table} AS FROM {table} WHERE {where}"
        connection.execute(sql, list(asked.values()))
    return only


@contextmanager
def filter_blamed(only: Filter) -> Iterator[None]:
    """There may be results, and then the advice to run something would mislead."""
    try:
        yield
    except NoResults as error:
        if not any(only):
            raise
        raise NoResults("No result there matches --dataset, --method, --way and --shot.") from error


def of_suite(connection: DuckDBPyConnection, suite: str) -> Filter:
    """Its datasets and methods, for the tables that are not made of a suite's cells."""
    sql = "SELECT DISTINCT dataset, entry FROM suite_cells WHERE suite = ?"
    rows = connection.execute(sql, [suite]).fetchall()
    return Filter(sorted({name for name, _ in rows}), sorted({name for _, name in rows}))
