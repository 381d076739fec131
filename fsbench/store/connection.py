"""Opening a database file. DuckDB allows one writer or many readers, so connections are short."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.store.schema import migrate

DEFAULT_DATABASE = Path("results/fsbench.duckdb")
PATIENCE_SECONDS = 2.0


class Unavailable(UserError):
    """The database is locked or cannot be written, but is not at fault."""


def database_path(path: str | Path | None = None) -> Path:
    return Path(path or os.environ.get("FSBENCH_DB") or DEFAULT_DATABASE).expanduser()


def sql_text(value: object) -> str:
    """A string literal, for the statements that take no parameters."""
    return "'" + str(value).replace("'", "''") + "'"


def parquet_source(path: Path) -> str:
    """To select from. Brackets keep DuckDB from reading a name such as run[1] as a pattern."""
    literal = "".join(f"[{sign}]" if sign in "[*?" else sign for sign in str(path.resolve()))
    return f"read_parquet({sql_text(literal)}, hive_partitioning = false)"


@contextmanager
def opened(
    path: Path, *, read_only: bool, wait: float = PATIENCE_SECONDS
) -> Iterator[DuckDBPyConnection]:
    """Attach the file, waiting up to `wait` seconds for a lock."""
    # The default storage format is refused by older DuckDB releases.
    mode = "READ_ONLY" if read_only else "STORAGE_VERSION 'v1.2.0'"
    # Without TYPE, DuckDB takes a name such as results.csv for a file to query.
    attach = f"ATTACH {sql_text(path.resolve())} AS fsbench (TYPE duckdb, {mode}); USE fsbench"
    with _explained(path), in_memory() as connection:
        deadline = time.monotonic() + wait
        while True:
            try:
                connection.execute(attach)
                break
            except duckdb.Error as error:
                if not _is_lock(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        yield connection


def in_memory() -> DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection


def create(path: Path) -> None:
    """Build the database aside, so that no interruption or rival leaves half of one."""
    # Where there are no links, opening `path` creates it in place, or says why it cannot.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            draft = Path(folder) / path.name
            with opened(draft, read_only=False) as connection:
                migrate(connection, path)
                connection.execute("CHECKPOINT")
            path.hardlink_to(draft)  # unlike a rename, it never replaces a file


def is_corruption(error: duckdb.Error) -> bool:
    """A block fails its checksum. DuckDB has no class for that."""
    return "Corrupt database file" in str(error)


def _is_lock(error: duckdb.Error) -> bool:
    signs = (
        "Could not set lock",  # Linux and macOS
        "file handle conflict",  # within one process
        "used by another process",  # Windows, if it speaks English
        "File is already open in",  # which DuckDB adds there in any language
    )
    return any(sign in str(error) for sign in signs)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        if _is_lock(error):
            raise Unavailable(f"Another program has {path} open.") from error
        signs = (
            "Permission denied",
            "Read-only",
            "No space left",
            "too large",
            "quota exceeded",
            "Cannot open",
        )
        if any(sign in str(error) for sign in signs):
            raise Unavailable(f"{path} cannot be written: {error}") from error
        unreadable = isinstance(error, duckdb.IOException | duckdb.SerializationException)
        if unreadable or is_corruption(error):
            raise UserError(
                f"{path} is damaged or is not a DuckDB database, and was left as it is. "
                f"Restore it, or name another with --db. ({error})"
            ) from error
        raise
