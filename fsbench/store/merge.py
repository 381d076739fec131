"""Taking new rows into a database, whole or not at all."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection
from pydantic_core import to_json

from fsbench.store.identities import fill_conditions, fill_fit_ids
from fsbench.store.merge_suites import merge_imported_suites, merge_invocation
from fsbench.store.origins import Origin, fill_origins
from fsbench.store.records import Batch
from fsbench.store.spool import Spooled

RUN_TABLES = "runs", "episodes", "measurements", "predictions", "curves", "embeddings"
SUITE_TABLES = "suites", "suite_origins", "suite_cells", "suite_runs", "datasets"
TRIAL_TABLES = "trials", "studies"
TABLES = *RUN_TABLES, "failed_repeats", *SUITE_TABLES, *TRIAL_TABLES
# What a row's contents can cause. A fault of the database or of the disk is none of these.
UNSTORABLE = duckdb.DataError, duckdb.IntegrityError, duckdb.InvalidInputException, ValueError


def merge_spooled(connection: DuckDBPyConnection, files: Mapping[Path, Spooled]) -> dict[Path, str]:
    """In order. Returns the files that cannot be stored, each with the reason."""
    refused = {}
    for group in _mergeable(files):
        try:
            _merge_files(connection, [files[file] for file in group])
        except UNSTORABLE:
            for file in group:
                try:
                    _merge_files(connection, [files[file]])
                except UNSTORABLE as error:
                    refused[file] = str(error).partition("\n")[0]
    return refused


def merge_import(connection: DuckDBPyConnection, place: str) -> list[Origin]:
    """Merge the temporary tables `new_<table>`, within the caller's transaction.

    Returns the suites that stand beside a namesake, and are told from it by `place`.
    """
    _complete(connection, TABLES)
    connection.execute("SET VARIABLE importing = true")
    for script in ("merge_runs.sql", "merge_additions.sql", "merge_trials.sql"):
        _execute(connection, script)
    return merge_imported_suites(connection, place)


def as_if_latest(connection: DuckDBPyConnection, invocation: Batch, lacking: list[str]) -> str:
    """Let this connection see the invocation's cells, even if another has displaced them since.

    It has none for the datasets that were `lacking`. Returns the suite to ask for.
    """
    for table in SUITE_TABLES:
        # A temporary table hides the stored one, and needs no lock.
        connection.execute(f"CREATE TEMP TABLE {table} AS FROM {table}")
    connection.execute("SET VARIABLE importing = false")
    _stage(connection, SUITE_TABLES, invocation.tables)
    suite = merge_invocation(connection)
    connection.execute("DELETE FROM suite_cells WHERE dataset IN ?::VARCHAR[]", [lacking])
    return suite


def _mergeable(files: Mapping[Path, Spooled]) -> Iterator[list[Path]]:
    """Groups with at most one invocation, and one result of any run, fit or trial."""
    group: list[Path] = []
    taken: set[str] = set()
    for file, rows in files.items():
        ids = {run.get(key) for run in rows.get("runs", []) for key in ("run_id", "fit_id")}
        ids |= {trial.get("trial_id") for trial in rows.get("trials", [])}
        subjects = {*filter(None, ids), *rows.keys() & {"suites", "studies"}}
        if subjects & taken:
            yield group
            group, taken = [], set()
        group.append(file)
        taken |= subjects
    if group:
        yield group


def _merge_files(connection: DuckDBPyConnection, files: list[Spooled]) -> None:
    rows = {table: [row for file in files for row in file.get(table, [])] for table in TABLES}
    connection.execute("SET VARIABLE importing = false")
    connection.begin()
    try:
        if rows["runs"]:
            _stage(connection, RUN_TABLES, rows)
            _execute(connection, "merge_runs.sql")
        if rows["suites"]:
            _stage(connection, SUITE_TABLES, rows)
            merge_invocation(connection)
        if rows["trials"] or rows["studies"]:
            _stage(connection, TRIAL_TABLES, rows)
            _execute(connection, "merge_trials.sql")
    except UNSTORABLE:
        connection.rollback()
        raise
    connection.commit()


def _stage(
    connection: DuckDBPyConnection, tables: tuple[str, ...], rows: Mapping[str, list[Any]]
) -> None:
    for table in tables:
        columns = connection.execute(f"FROM {table} LIMIT 0").description
        shape = json.dumps([{name: str(kind) for name, kind, *_ in columns}])
        connection.execute(
            f"CREATE OR REPLACE TEMP TABLE new_{table} AS "
            f"SELECT unnest(from_json(?, '{shape}'), max_depth := 2)",
            [to_json(rows.get(table, [])).decode()],
        )
    _complete(connection, tables)


def _complete(connection: DuckDBPyConnection, tables: tuple[str, ...]) -> None:
    """Give the rows of an older fsbench what a migration would have given them."""
    query = "SELECT table_name, column_name, column_default FROM duckdb_columns()"
    for table, column, default in connection.execute(query).fetchall():
        if default and table in tables:
            connection.execute(f"UPDATE new_{table} SET {column} = {default} WHERE {column} ISNULL")
    if "runs" in tables:
        fill_conditions(connection, "new_")
        fill_fit_ids(connection, "new_runs")
    if "suites" in tables:
        fill_origins(connection, "new_")


def _execute(connection: DuckDBPyConnection, script: str) -> None:
    connection.execute(Path(__file__).with_name(script).read_text(encoding="utf-8"))
