"""Exporting a database as Parquet, and importing Parquet or another database."""

import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.files import shipped
from fsbench.store.connection import parquet_source, sql_text
from fsbench.store.database import exists, reading_untouched, writing
from fsbench.store.merge import TABLES, merge_import
from fsbench.store.schema import refuse_newer
from fsbench.store.weights import copy_weights, weights_folder

# An export of an earlier schema version has no file for these.
ADDED_IN_VERSION = {"predictions": 4, "curves": 4, "embeddings": 4}
ADDED_IN_VERSION |= {"suite_origins": 5, "failed_repeats": 5, "trials": 7, "studies": 7}
SAVED_WEIGHTS = "SELECT fit_id, weights_hash FROM runs WHERE weights_hash NOTNULL"
# A fit has one file, so a stored run's weights never give way to those of another training.
IMPORTED_WEIGHTS = """
    SELECT fit_id, weights_hash FROM agreeing AS new
    WHERE weights_hash NOTNULL AND NOT EXISTS (
        FROM runs WHERE runs.fit_id = new.fit_id AND runs.weights_hash != new.weights_hash
    )
"""


class Imported(NamedTuple):
    added: int
    present: int
    conflicts: list[str]  # ids of runs whose stored result differs, and stays
    beside: list[str]  # the full names of suites that differ from a stored one of their name
    trials: int  # that were not stored before


def export(database: Path, folder: Path) -> int:
    """Write the saved weights and one Parquet file per table, and return the number of runs."""
    if any(folder.glob("*.parquet")):
        raise UserError(f"{folder} holds Parquet files already. Name a new or empty folder.")
    with _existing(database) as connection:
        hashes = dict(connection.execute(SAVED_WEIGHTS).fetchall())
        copy_weights(weights_folder(database), folder / "weights", hashes)
        _write_tables(connection, folder)
        return _count(connection, "runs")


def import_from(database: Path, origin: Path) -> Imported:
    """Take in an exported folder, a database with its spool, or fsbench's reference results."""
    if str(origin).casefold() == "reference" and not origin.exists():
        origin = shipped("results/reference")
    place = origin.resolve().stem
    if origin.is_dir():
        return _import(database, origin, origin / "weights", place)
    with tempfile.TemporaryDirectory() as folder:
        with _existing(origin) as connection:
            _write_tables(connection, Path(folder))
        return _import(database, Path(folder), weights_folder(origin), place)


def _existing(database: Path) -> AbstractContextManager[DuckDBPyConnection]:
    if not exists(database):
        raise UserError(f"There is no database {database}.")
    return reading_untouched(database)


def _write_tables(connection: DuckDBPyConnection, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # The version comes last, so that an interrupted export is not taken for a whole one.
        for table in (*TABLES, "published", "schema_version"):
            file = sql_text(folder.resolve() / f"{table}.parquet")
            connection.execute(f"COPY {table} TO {file} (FORMAT parquet, COMPRESSION zstd)")
    except (OSError, duckdb.IOException) as error:
        raise UserError(f"{folder} cannot be written: {error}") from error


def _import(database: Path, tables: Path, weights: Path, place: str) -> Imported:
    with writing(database) as connection:
        _stage(connection, tables)
        trials = _count(connection, "new_trials ANTI JOIN trials USING (trial_id)")
        connection.begin()
        beside = [suite.full_name for suite in merge_import(connection, place)]
        hashes = dict(connection.execute(IMPORTED_WEIGHTS).fetchall())
        copy_weights(weights, weights_folder(database), hashes)
        connection.commit()
        conflicts = connection.execute("FROM conflicts ORDER BY run_id").fetchall()
        added = _count(connection, "accepted")
        present = _count(connection, "new_runs") - added - len(conflicts)
        return Imported(added, present, [run_id for (run_id,) in conflicts], beside, trials)


def _stage(connection: DuckDBPyConnection, folder: Path) -> None:
    def file(table: str) -> str:
        path = folder.resolve() / f"{table}.parquet"
        if not path.is_file():
            raise UserError(f"{folder} is not a whole export: it lacks {path.name}.")
        return parquet_source(path)

    try:
        [(version,)] = connection.execute(f"FROM {file('schema_version')}").fetchall()
        refuse_newer(version, folder)
        for table in TABLES:
            connection.execute(f"CREATE OR REPLACE TEMP TABLE new_{table} AS FROM {table} LIMIT 0")
            if version >= ADDED_IN_VERSION.get(table, 0):
                connection.execute(f"INSERT INTO new_{table} BY NAME FROM {file(table)}")
    except duckdb.Error as error:
        raise UserError(f"{folder} is damaged, and nothing of it was imported: {error}") from error


def _count(connection: DuckDBPyConnection, table: str) -> int:
    [(count,)] = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    return int(count)
