"""The spool: rows wait in files beside the database, so that a lock or a crash loses nothing."""

import hashlib
import json
import logging
import time
from functools import cache
from pathlib import Path
from typing import Any

from fsbench.errors import UserError
from fsbench.files import written_whole
from fsbench.store.schema import MIGRATIONS, refuse_newer

log = logging.getLogger(__name__)

# Rows by table name. They are stored together or not at all.
Batch = dict[str, list[dict[str, Any]]]


def spool_folder(database: Path) -> Path:
    return database.with_name(f"{database.name}.spool")


def put(database: Path, batch: Batch) -> None:
    content = json.dumps({"version": len(MIGRATIONS), "tables": batch}).encode()
    folder = spool_folder(database)
    try:
        with written_whole(folder / f"{time.time_ns()}-{_checksum(content)}.json") as file:
            file.write(content)
    except OSError as error:
        raise UserError(
            f"Results cannot be saved in {folder}: {error.strerror}. Those saved before are kept. "
            "Make room or name another database with --db, then repeat the command."
        ) from error


def waiting(database: Path) -> list[Path]:
    return sorted(spool_folder(database).glob("*.json"))


def read(file: Path) -> Batch | None:
    """None if another command has just taken the file in, or if it is damaged."""
    try:
        content = file.read_bytes()
    except FileNotFoundError:
        return None
    if not file.stem.endswith(_checksum(content)):
        _warn_once(file)
        return None
    parsed = json.loads(content)
    refuse_newer(parsed["version"], file)
    return dict(parsed["tables"])


@cache
def _warn_once(file: Path) -> None:
    log.warning(f"{file} is damaged and was left out. Repeat its suite, and then delete the file.")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
