"""The schema's version, and bringing a database up to it."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.store.identities import fill_conditions, fill_fit_ids
from fsbench.store.origins import fill_origins
from fsbench.store.published import copy_published, has_published

# A released migration is never edited: a change is a new file.
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))


def is_current(connection: DuckDBPyConnection, origin: Path) -> bool:
    return _version(connection, origin) == len(MIGRATIONS) and has_published(connection)


def migrate(connection: DuckDBPyConnection, origin: Path) -> None:
    """Apply each missing migration in a transaction of its own, and renew `published`."""
    applied = _version(connection, origin)
    for version, migration in enumerate(MIGRATIONS[applied:], start=applied + 1):
        connection.begin()
        connection.execute(migration.read_text(encoding="utf-8"))
        if version == len(MIGRATIONS):
            fill_conditions(connection)
            fill_fit_ids(connection)
            fill_origins(connection)
        connection.execute(f"CREATE OR REPLACE TABLE schema_version AS SELECT {version} AS version")
        connection.commit()
    if not has_published(connection):
        copy_published(connection)


def refuse_newer(version: int, origin: Path) -> None:
    if version > len(MIGRATIONS):
        raise UserError(
            f"{origin} was written by a newer fsbench: it has schema version {version}, and this "
            f"one reads up to {len(MIGRATIONS)}. Upgrade fsbench."
        )


def _version(connection: DuckDBPyConnection, origin: Path) -> int:
    tables = {name for (name,) in connection.execute("SHOW TABLES").fetchall()}
    if not tables:
        return 0
    if not tables >= {"schema_version", "runs", "episodes"}:
        raise UserError(f"{origin} is not an fsbench database. Name another with --db.")
    [(version,)] = connection.execute("SELECT version FROM schema_version").fetchall()
    refuse_newer(version, origin)
    return int(version)
