"""fsbench sql."""

import json
from decimal import Decimal
from enum import StrEnum
from itertools import count
from typing import Annotated

import typer
from tabulate import tabulate
from typer import Argument, Option

from fsbench.cli.common import Database
from fsbench.report.render.csv import csv_text
from fsbench.store.connection import database_path
from fsbench.store.query import describe_schema, queried


class RowFormat(StrEnum):
    text = "text"
    csv = "csv"
    json = "json"


def sql(
    query: Annotated[str | None, Argument(help="A query that only reads.")] = None,
    format: Annotated[RowFormat, Option(case_sensitive=False)] = RowFormat.text,
    db: Database = None,
) -> None:
    """Query the database. With no query, describe its tables."""
    if query is None:
        for relation in describe_schema(database_path(db)):
            columns = tabulate(relation.columns, tablefmt="plain", maxcolwidths=[None, None, 46])
            typer.echo(f"{relation.name}: {relation.comment}\n\n{columns}\n")
        return
    with queried(database_path(db), query) as cursor:
        names, rows = [name for name, *_ in cursor.description], cursor.fetchall()
    if format == RowFormat.csv:
        typer.echo(csv_text(names, rows))
    elif format == RowFormat.json:
        keys = _distinct(names)
        records = [dict(zip(keys, row, strict=True)) for row in rows]
        typer.echo(json.dumps(records, indent=2, default=_as_json, ensure_ascii=False))
    else:
        # Text such as an id of digits must not be reformatted as a number.
        texts = [i for i in range(len(names)) if any(isinstance(row[i], str) for row in rows)]
        typer.echo(tabulate(rows, names, disable_numparse=texts or False))


def _distinct(names: list[str]) -> list[str]:
    """A record holds a key once, so a repeated name gains _1, as in a DataFrame."""
    keys: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" for number in count(1))
        keys.append(next(n for n in numbered if n not in keys + names) if name in keys else name)
    return keys


def _as_json(value: object) -> float | str:
    return float(value) if isinstance(value, Decimal) else str(value)
