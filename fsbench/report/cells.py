"""Reading a suite's cells from the database."""

import json
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.report.columns import Column
from fsbench.report.pooling import pooled
from fsbench.report.results import Result, grouped
from fsbench.report.selection import select_on_validation
from fsbench.store.published import TITLES
from fsbench.store.query import fetch_dicts


def read_results(
    connection: DuckDBPyConnection, suite: str, select: bool | Collection[str] = False
) -> list[Result]:
    """In row order. `select` takes the best of every sweep, or of the entries that it names."""
    results = _by_split(connection, suite)
    if select is True:
        results = select_on_validation(results)
    elif select:
        chosen = select_on_validation([r for r in results if r.entry.casefold() in select])
        results = chosen + [r for r in results if r.entry.casefold() not in select]
    return [*map(pooled, grouped(results, lambda r: (r.label, r.column)).values())]


def _by_split(connection: DuckDBPyConnection, suite: str) -> list[Result]:
    sql = Path(__file__).with_name("cells.sql").read_text(encoding="utf-8")
    rows = fetch_dicts(connection, sql, suite)
    for row in rows:
        row["column"] = Column(*(row.pop(name) for name in Column._fields))
        row["swept"] = json.loads(row["swept"])
        for name in ("changed_params", "tuned_params"):
            row[name] = json.loads(row[name] or "{}")
        row["validation_by_unit"] = dict(row["validation_by_unit"] or ())
    return _with_distinct_titles([Result(**row) for row in rows])


def _with_distinct_titles(results: list[Result]) -> list[Result]:
    """An entry has its latest title. If that is another's too, it gains the entry's name."""
    titles = {r.entry: r.entry_title for r in sorted(results, key=lambda r: r.sequence)}
    owners = grouped((TITLES | titles).items(), lambda pair: pair[1].casefold())
    for entry, title in titles.items():
        if len(owners[title.casefold()]) > 1 and TITLES.get(entry) != title:
            titles[entry] = f"{title} [{entry}]"
    return [replace(r, title=titles[r.entry] + r.label.removeprefix(r.entry)) for r in results]
