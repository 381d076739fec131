"""The papers' figures. `published.toml` holds them, and each database has a copy for SQL."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

_FILE = tomllib.loads(Path(__file__).with_name("published.toml").read_text(encoding="utf-8"))


class Paper(NamedTuple):
    query: int
    note: str  # where its protocol differs from ours


class PublishedRecord(NamedTuple):
    """A row of the table `published`."""

    source: str
    method: str
    dataset: str
    way: int
    shot: int
    class_percent: float
    label_percent: float
    mean: float
    std: float | None
    note: str | None


def _records(source: str, table: dict[str, Any]) -> Iterator[PublishedRecord]:
    for row in table["rows"]:
        columns = table["columns"][row["dataset"]]
        stds = row.get("stds", [None] * len(columns))
        for (way, shot, classes, labels), mean, std in zip(
            columns, row["means"], stds, strict=True
        ):
            place = source, row["method"], row["dataset"], way, shot, float(classes), float(labels)
            yield PublishedRecord(*place, _fraction(mean), std and _fraction(std), row.get("note"))


def _fraction(percent: float) -> float:
    return round(percent / 100, 10)


TITLES: dict[str, str] = _FILE["titles"]
DATASET_STATISTICS: dict[str, list[str]] = _FILE["datasets"]
ANCHOR_ZEROS: dict[str, list[str]] = _FILE["anchors"]
PAPERS = {name: Paper(table["query"], table["note"]) for name, table in _FILE["accuracy"].items()}
ACCURACIES = [
    record for name, table in _FILE["accuracy"].items() for record in _records(name, table)
]


def has_published(connection: DuckDBPyConnection) -> bool:
    """Whether the database's copy is that of the file."""
    stored = connection.execute("FROM published").fetchall()
    return {row for row in stored if row[0] in PAPERS} == set(ACCURACIES)


def copy_published(connection: DuckDBPyConnection) -> None:
    """Rows of other sources, which a user may have added, stay."""
    connection.begin()
    connection.execute("DELETE FROM published WHERE source IN ?", [list(PAPERS)])
    columns = ", ".join("unnest(?)" for _ in PublishedRecord._fields)
    values = [list(column) for column in zip(*ACCURACIES, strict=True)]
    connection.execute(f"INSERT INTO published SELECT {columns}", values)
    connection.commit()
