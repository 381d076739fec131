"""Stored results as DataFrames. No connection stays open to lock a running suite out."""

from pathlib import Path

import pandas as pd

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.report.layout import Request
from fsbench.report.results import Spread
from fsbench.report.tables.catalogue import chosen_table
from fsbench.store.connection import database_path
from fsbench.store.database import reading
from fsbench.store.query import queried


def results(db: str | Path | None = None, query: str = "SELECT * FROM results") -> pd.DataFrame:
    """One row per stored test episode, or the rows of any other query that only reads."""
    with queried(database_path(db), query) as cursor:
        return cursor.df()


def table(
    name: str | int | None = None,
    *,
    suite: str | Path | None = None,
    published: bool = False,
    spread: str = "seeds",
    against: str | None = None,
    db: str | Path | None = None,
) -> pd.DataFrame:
    """A table by number or name, or a suite's own, with one row per cell and in per cent."""
    if name is None and suite is None:
        raise UserError("Give a table's name, `suite`, or both.")
    request = Request(Spread(resolve(spread, Spread, "spread")), published, against=against)
    name, suite = (None if value is None else str(value) for value in (name, suite))
    with reading(database_path(db)) as connection:
        return pd.DataFrame(chosen_table(connection, name, suite, request).records)
