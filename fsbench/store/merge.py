"""Taking new rows into a database, whole or not at all."""

import json
from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection
from pydantic_core import to_json

from fsbench.store.identities import fill_fit_ids
from fsbench.store.spool import Spooled

RUN_TABLES = "runs", "episodes", "measurements", "predictions", "curves", "embeddings"
SUITE_TABLES = "suites", "suite_cells", "suite_runs", "datasets"
TABLES = *RUN_TABLES, *SUITE_TABLES


def merge_spooled(connection: DuckDBPyConnection, files: Iterable[Spooled]) -> None:
    rows: Spooled = {}
    fits: set[str] = set()
    for file in files:
        ids = {run.get(key) for run in file.get("runs", []) for key in ("run_id", "fit_id")}
        # Two results of one run or fit are merged in turn, so that their rows stay apart.
        if ids & fits:
            _merge_rows(connection, rows)
            rows, fits = {}, set()
        fits.update(filter(None, ids))
        for table, table_rows in file.items():
            rows.setdefault(table, []).extend(table_rows)
    _merge_rows(connection, rows)


def merge_import(connection: DuckDBPyConnection) -> None:
    """Merge the temporary tables `new_<table>`, within the caller's transaction."""
    _complete(connection, TABLES)
    connection.execute("SET VARIABLE importing = true")
    for script in ("merge_runs.sql", "merge_additions.sql", "merge_suites.sql"):
        _execute(connection, script)


def _merge_rows(connection: DuckDBPyConnection, rows: Spooled) -> None:
    connection.execute("SET VARIABLE importing = false")
    connection.begin()
    for tables, script in ((RUN_TABLES, "merge_runs.sql"), (SUITE_TABLES, "merge_suites.sql")):
        if any(rows.get(table) for table in tables):
            for table in tables:
                _stage(connection, table, rows)
            _complete(connection, tables)
            _execute(connection, script)
    connection.commit()


def _stage(connection: DuckDBPyConnection, table: str, rows: Spooled) -> None:
    columns = connection.execute(f"FROM {table} LIMIT 0").description
    shape = json.dumps([{name: str(kind) for name, kind, *_ in columns}])
    connection.execute(
        f"CREATE OR REPLACE TEMP TABLE new_{table} AS "
        f"SELECT unnest(from_json(?, '{shape}'), max_depth := 2)",
        [to_json(rows.get(table, [])).decode()],
    )


def _complete(connection: DuckDBPyConnection, tables: tuple[str, ...]) -> None:
    """Give the rows of an older fsbench what a migration would have given them."""
    query = "SELECT table_name, column_name, column_default FROM duckdb_columns()"
    for table, column, default in connection.execute(query).fetchall():
        if default and table in tables:
            connection.execute(f"UPDATE new_{table} SET {column} = {default} WHERE {column} ISNULL")
    if "runs" in tables:
        fill_fit_ids(connection, "new_runs")


def _execute(connection: DuckDBPyConnection, script: str) -> None:
    connection.execute(Path(__file__).with_name(script).read_text(encoding="utf-8"))
