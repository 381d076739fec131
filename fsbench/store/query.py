"""Users' SQL, and the schema that they write it against."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from fsbench.errors import UserError
from fsbench.store.database import reading
from fsbench.store.schema import MIGRATIONS

# A PIVOT is a MULTI. The read-only transaction stops any of these that would write.
READING = {StatementType.SELECT, StatementType.EXPLAIN, StatementType.MULTI}


class Relation(NamedTuple):
    name: str
    comment: str
    columns: list[tuple[str, str, str]]  # name, type and comment


def fetch_dicts(connection: DuckDBPyConnection, sql: str, *values: Any) -> list[dict[str, Any]]:
    cursor = connection.execute(sql, values)
    names = [name for name, *_ in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


@contextmanager
def queried(database: Path, sql: str) -> Iterator[DuckDBPyConnection]:
    """The cursor of a query that only reads."""
    with reading(database) as connection:
        # A read-only connection could still write files, or read them.
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        connection.execute("BEGIN TRANSACTION READ ONLY")
        try:
            statements = connection.extract_statements(sql)
            if any(part.type not in READING for part in statements):
                raise UserError("`fsbench sql` only reads. Give a query such as SELECT.")
            if not statements:
                raise UserError("The query is empty.")
            yield connection.execute(sql)
        except duckdb.Error as error:
            advice = "`fsbench sql` with no query describes the tables."
            raise UserError(f"{str(error).strip()}\n{advice}") from error


def describe_schema(database: Path) -> list[Relation]:
    """Every table and view, with the comments that the migrations give them."""
    comments: dict[str, dict[str, str]] = {}
    text = "\n".join(migration.read_text(encoding="utf-8") for migration in MIGRATIONS)
    for name, comment, body in re.findall(r"CREATE \w+ (\w+) \S+ -- ([^\n]+)(.+?;)\n", text, re.S):
        lines = re.findall(r"^ +(?:.+ AS )?(\w+)\b.* -- (.+)", body, re.M)
        comments[name] = {"": comment, **dict(lines)}
    # A view's other columns are those of these two tables.
    inherited = comments["episodes"] | comments["runs"]
    with reading(database) as connection:
        return [
            Relation(
                name,
                own[""],
                [
                    (column, kind, own.get(column) or inherited[column])
                    for column, kind, *_ in connection.execute(f"DESCRIBE {name}").fetchall()
                ],
            )
            for name, own in comments.items()
        ]
