"""Exporting a database as Parquet, and importing Parquet or another database."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.files import shipped
from fsbench.store.connection import sql_text
from fsbench.store.database import reading, writing
from fsbench.store.merge import RUN_TABLES, SUITE_TABLES, merge_staged
from fsbench.store.schema import refuse_newer
from fsbench.store.spool import waiting

TABLES = (*RUN_TABLES, *SUITE_TABLES)


class Imported(NamedTuple):
    added: int
    present: int
    conflicts: list[str]  # ids of runs whose stored result differs, and stays


def export(database: Path, folder: Path) -> int:
    """Write one Parquet file per table, and return the number of runs."""
    if not database.exists() and not waiting(database):
        raise UserError(f"There is no database {database}.")
    if any(folder.glob("*.parquet")):
        raise UserError(f"{folder} holds Parquet files already. Name a new or empty folder.")
    with reading(database) as connection:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # The version comes last, so that an interrupted export is not taken for a whole one.
            for table in (*TABLES, "published", "schema_version"):
                file = sql_text(folder.resolve() / f"{table}.parquet")
                connection.execute(f"COPY {table} TO {file} (FORMAT parquet, COMPRESSION zstd)")
        except (OSError, duckdb.IOException) as error:
            raise UserError(f"{folder} cannot be written: {error}") from error
        return _count(connection, "runs")


def import_from(database: Path, origin: Path) -> Imported:
    """Take in an exported folder, a database with its spool, or fsbench's reference results."""
    if str(origin).casefold() == "reference" and not origin.exists():
        origin = shipped("results/reference")
    if not origin.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            export(origin, Path(folder))
            return import_from(database, Path(folder))
    with writing(database) as connection:
        _stage(connection, origin)
        conflicts = connection.execute("""
            WITH both_done AS (
                SELECT run_id FROM new_runs JOIN runs USING (run_id, status) WHERE status = 'done'
            )
            SELECT DISTINCT run_id FROM (
                (FROM new_episodes SEMI JOIN both_done USING (run_id)) EXCEPT FROM episodes
            ) ORDER BY run_id""").fetchall()
        merge_staged(connection, TABLES, importing=True)
        added = _count(connection, "accepted")
        present = _count(connection, "new_runs") - added - len(conflicts)
        return Imported(added, present, [run_id for (run_id,) in conflicts])


def _stage(connection: DuckDBPyConnection, folder: Path) -> None:
    def file(table: str) -> str:
        path = folder.resolve() / f"{table}.parquet"
        if not path.is_file():
            raise UserError(f"{folder} is not a whole export: it lacks {path.name}.")
        # Brackets keep DuckDB from reading a name such as run[1] as a pattern.
        literal = "".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(path))
        return f"read_parquet({sql_text(literal)}, hive_partitioning = false)"

    try:
        [(version,)] = connection.execute(f"FROM {file('schema_version')}").fetchall()
        refuse_newer(version, folder)
        for table in TABLES:
            connection.execute(f"CREATE OR REPLACE TEMP TABLE new_{table} AS FROM {table} LIMIT 0")
            connection.execute(f"INSERT INTO new_{table} BY NAME FROM {file(table)}")
    except duckdb.Error as error:
        raise UserError(f"{folder} is damaged, and nothing of it was imported: {error}") from error


def _count(connection: DuckDBPyConnection, table: str) -> int:
    [(count,)] = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    return int(count)
