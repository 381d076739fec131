"""The spool: rows wait in files beside the database, so that a lock or a crash loses nothing."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from fsbench.errors import UserError
from fsbench.files import written_whole
from fsbench.hashing import checksum
from fsbench.store.records import Batch
from fsbench.store.schema import MIGRATIONS, refuse_newer
from fsbench.store.weights import weights_folder, write_weights

log = logging.getLogger(__name__)
FILES_AT_ONCE, BYTES_AT_ONCE = 200, 2**25

# A file's rows by table. They are read by column name, since any release may have written them.
Spooled = dict[str, list[dict[str, Any]]]


def spool_folder(database: Path) -> Path:
    return database.with_name(f"{database.name}.spool")


def put(database: Path, batch: Batch) -> None:
    content = to_json({"version": len(MIGRATIONS), "tables": batch.tables})
    # The weights come first, so that no stored run names a file that is not there.
    for fit_id, weights in batch.weights.items():
        write_weights(weights_folder(database), fit_id, weights)
    folder = spool_folder(database)
    try:
        with written_whole(folder / f"{time.time_ns()}-{checksum(content)}.json") as file:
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


def read(file: Path) -> Spooled | None:
    """None if another command has just taken the file in, or if it is damaged."""
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        return None
    if not file.stem.endswith(checksum(content)):
        _warn_once(file)
        return None
    parsed = from_json(content)
    refuse_newer(parsed["version"], file)
    return dict(parsed["tables"])


@cache
def _warn_once(file: Path) -> None:
    log.warning(f"{file} is damaged and was left out. Repeat its suite, and then delete the file.")
