"""Users' SQL, and the schema that they write it against."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection, StatementType

from fsbench.errors import UserError
from fsbench.store.connection import is_corruption
from fsbench.store.database import reading

# A PIVOT is a MULTI. The read-only transaction stops any of these that would write.
READING = {StatementType.SELECT, StatementType.EXPLAIN, StatementType.MULTI}
DESCRIPTIONS = """
    WITH relations AS (
        SELECT table_oid, table_name, comment, false AS is_view FROM duckdb_tables()
        UNION ALL SELECT view_oid, view_name, comment, true FROM duckdb_views()
    ), inherited AS (
        SELECT column_name, arg_max(comment, table_name = 'runs') AS comment
        FROM duckdb_columns() WHERE table_name IN ('runs', 'episodes') GROUP BY column_name
    )
    SELECT relations.table_name, relations.comment, list(
        (column_name, data_type, coalesce(own.comment, inherited.comment, '')) ORDER BY column_index
    )
    FROM relations JOIN duckdb_columns() AS own USING (table_oid)
    LEFT JOIN inherited USING (column_name)
    WHERE relations.comment IS NOT NULL
    GROUP BY is_view, 1, 2 ORDER BY is_view, 1
"""


class TableDescription(NamedTuple):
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
            if is_corruption(error):
                raise
            advice = "`fsbench sql` with no query describes the tables."
            raise UserError(f"{str(error).strip()}\n{advice}") from error


def describe_schema(database: Path) -> list[TableDescription]:
    """Every table and view that has a comment, which is how the migrations describe them."""
    with reading(database) as connection:
        return [TableDescription(*row) for row in connection.execute(DESCRIPTIONS).fetchall()]
