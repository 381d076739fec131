"""Taking new rows into a database, whole or not at all."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.store.spool import Batch

RUN_TABLES = "runs", "episodes", "measurements"
SUITE_TABLES = "suites", "suite_cells", "suite_runs", "datasets"


def merge_batches(connection: DuckDBPyConnection, batches: Iterable[Batch]) -> None:
    rows: Batch = {}
    runs: set[str] = set()
    for batch in batches:
        ids = {run["run_id"] for run in batch.get("runs", [])}
        # Two results of one run are merged in turn, so that their episodes stay apart.
        if ids & runs:
            _merge_rows(connection, rows)
            rows, runs = {}, set()
        runs |= ids
        for table, table_rows in batch.items():
            rows.setdefault(table, []).extend(table_rows)
    _merge_rows(connection, rows)


def merge_staged(
    connection: DuckDBPyConnection, tables: Collection[str], *, importing: bool
) -> None:
    """Merge the temporary tables `new_<table>`."""
    connection.execute(f"SET VARIABLE importing = {importing}")
    connection.begin()
    for table, script in (("runs", "merge_runs.sql"), ("suites", "merge_suites.sql")):
        if table in tables:
            connection.execute(Path(__file__).with_name(script).read_text(encoding="utf-8"))
    connection.commit()


def _merge_rows(connection: DuckDBPyConnection, rows: Batch) -> None:
    groups = {"runs": RUN_TABLES, "suites": SUITE_TABLES}
    tables = [table for lead, group in groups.items() if lead in rows for table in group]
    for table in tables:
        columns = connection.execute(f"FROM {table} LIMIT 0").description
        shape = json.dumps([{name: str(kind) for name, kind, *_ in columns}])
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE new_{table} AS "
            f"SELECT unnest(from_json(?, '{shape}'), max_depth := 2)",
            [json.dumps(rows.get(table, []))],
        )
    merge_staged(connection, tables, importing=False)
