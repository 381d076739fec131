"""The spool: rows wait in files beside the database, so that a lock or a crash loses nothing."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from fsbench.errors import UserError, warn_once
from fsbench.files import written_whole
from fsbench.hashing import checksum
from fsbench.store.records import Batch
from fsbench.store.schema import MIGRATIONS, refuse_newer
from fsbench.store.weights import weights_folder, write_weights

log = logging.getLogger(__name__)
FILES_AT_ONCE, BYTES_AT_ONCE = 200, 2**25
SET_ASIDE = ".set-aside"

# A file's rows by table. They are read by column name, since any release may have written them.
Spooled = dict[str, list[dict[str, Any]]]


def spool_folder(database: Path) -> Path:
    return database.with_name(f"{database.name}.spool")


def put(database: Path, batch: Batch) -> None:
    try:
        content = to_json({"version": len(MIGRATIONS), "tables": batch.tables})
    except PydanticSerializationError as error:
        raise UserError(f"A name or a value cannot be stored. Write it as UTF-8: {error}") from None
    # The weights come first, so that no stored run names a file that is not there.
    for fit_id, weights in batch.weights.items():
        write_weights(weights_folder(database), fit_id, weights)
    folder = spool_folder(database)
    try:
        with written_whole(folder / f"{_next_number(folder):019}-{checksum(content)}.json") as file:
            file.write(content)
    except OSError as error:
        raise UserError(
            f"Results cannot be saved in {folder}: {error.strerror}. Those saved before are kept. "
            "Make room or name another database with --db, then repeat the command."
        ) from error


def waiting(database: Path) -> list[Path]:
    return sorted(spool_folder(database).glob("*.json"))


def in_groups(files: list[Path]) -> Iterator[list[Path]]:
    """Few enough to be held in memory together."""
    group: list[Path] = []
    size = 0
    for file in files:
        with suppress(FileNotFoundError):
            size += file.stat().st_size
            group.append(file)
        if len(group) == FILES_AT_ONCE or size > BYTES_AT_ONCE:
            yield group
            group, size = [], 0
    if group:
        yield group


def read(files: list[Path]) -> dict[Path, Spooled]:
    """Without those that another command has just taken in, or that cannot be read."""
    batches = {}
    for file in files:
        try:
            batches[file] = _parsed(file)
        except FileNotFoundError:
            pass
        except (UserError, OSError) as error:
            warn_once(f"{error} It was left out.")
    return batches


def set_aside(file: Path, reason: str) -> None:
    """For a file that is whole, and holds a row that the database refuses."""
    with suppress(OSError):
        file = file.rename(file.with_suffix(SET_ASIDE))
    log.warning(f"{file} cannot be stored, and was set aside. Its runs count as not done: {reason}")


def left_aside(database: Path) -> list[Path]:
    return sorted(spool_folder(database).glob(f"*{SET_ASIDE}"))


def _parsed(file: Path) -> Spooled:
    content = file.read_bytes()
    damaged = UserError(f"{file} is damaged. Repeat its suite, and then delete the file.")
    if not file.stem.endswith(checksum(content)):
        raise damaged
    try:
        parsed = from_json(content)
        refuse_newer(parsed["version"], file)
        return {table: [*map(dict, rows)] for table, rows in parsed["tables"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise damaged from None


def _next_number(folder: Path) -> int:
    """Files are taken in by their names' order, which must hold even if the clock is put back."""
    last = max((file.name for file in folder.glob("[0-9]*-*.json")), default="0")
    return max(time.time_ns(), int(re.split(r"\D", last)[0]) + 1)
