"""Rows as CSV, with numbers as numbers and text as text."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from fsbench.report.layout import Table


def render_csv(tables: Sequence[Table]) -> str:
    """One row per cell. A first column tells several tables apart."""
    records = [
        {"table": table.title, **record} if len(tables) > 1 else record
        for table in tables
        for record in table.records
    ]
    names = list(dict.fromkeys(name for record in records for name in record))
    return csv_text(names, ([record.get(name) for name in names] for record in records))


def csv_text(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_inert, names))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue().removesuffix("\n")


def _inert(value: Any) -> Any:
    """A spreadsheet would run such text as a formula, unless an apostrophe leads it."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
