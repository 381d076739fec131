"""Reading and writing the results database, whoever else has it open."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from fsbench.errors import UserError, warn_once
from fsbench.store import spool
from fsbench.store.connection import PATIENCE_SECONDS, Unavailable, create, in_memory, opened
from fsbench.store.merge import merge_spooled
from fsbench.store.origins import note_location
from fsbench.store.schema import is_current, migrate


@contextmanager
def writing(database: Path, wait: float = PATIENCE_SECONDS) -> Iterator[DuckDBPyConnection]:
    """A connection to the database, migrated and with its spool taken in."""
    if not database.exists():
        create(database)
    with opened(database, read_only=False, wait=wait) as connection:
        note_location(connection, database)
        migrate(connection, database)
        for files in spool.in_groups(spool.waiting(database)):
            batches = spool.read(files)
            refused = merge_spooled(connection, batches)
            for file in batches:
                if file in refused:
                    spool.set_aside(file, refused[file])
                else:
                    file.unlink(missing_ok=True)
        yield connection


def exists(database: Path) -> bool:
    return database.exists() or bool(spool.waiting(database))


def take_in(database: Path, wait: float = PATIENCE_SECONDS) -> None:
    """Move the spool into the database. Raises Unavailable if it has to wait for later."""
    with writing(database, wait):
        pass


@contextmanager
def reading(database: Path) -> Iterator[DuckDBPyConnection]:
    """A connection that shows every finished run, those in the spool included.

    It creates no file. A database that does not exist reads as an empty one.
    """
    with ExitStack() as stack:
        try:
            connection = _open_current(database, stack)
        except Unavailable:
            connection = _open_copy(database, stack)
        note_location(connection, database)
        yield connection


@contextmanager
def reading_untouched(database: Path) -> Iterator[DuckDBPyConnection]:
    """As `reading`, but the file is not migrated and does not take in its spool."""
    with ExitStack() as stack:
        ready = False
        if database.exists():
            with suppress(Unavailable), opened(database, read_only=True) as connection:
                ready = is_current(connection, database) and not spool.waiting(database)
        yield stack.enter_context(reading(database)) if ready else _open_copy(database, stack)


def _open_current(database: Path, stack: ExitStack) -> DuckDBPyConnection:
    if spool.waiting(database):
        take_in(database)
    if not database.exists():
        connection = stack.enter_context(in_memory())
        migrate(connection, database)
        return connection
    with opened(database, read_only=True) as connection:
        current = is_current(connection, database)
    if not current:
        take_in(database)
    return stack.enter_context(opened(database, read_only=True))


def _open_copy(database: Path, stack: ExitStack) -> DuckDBPyConnection:
    """A private copy needs no lock, and can take in the spool."""
    # The spool comes first: what leaves it meanwhile is then in the copy.
    batches = spool.read(spool.waiting(database))
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "copy.duckdb"
    try:
        for ending in (".wal", ""):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{database}{ending}", f"{copy}{ending}")
    except OSError as error:
        raise UserError(f"{database} cannot be read: {error.strerror}.") from error
    connection = stack.enter_context(opened(copy, read_only=False))
    note_location(connection, database)
    migrate(connection, database)
    for file, reason in merge_spooled(connection, batches).items():
        warn_once(f"{file} cannot be stored, and was left out: {reason}")
    return connection
