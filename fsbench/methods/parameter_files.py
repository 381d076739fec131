"""The files that a plug-in's parameters name. Their contents are part of its version."""

import hashlib
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from fsbench.errors import UserError

Stamp = tuple[int, ...]  # changes whenever a file is written or replaced


def file_checksums(params: dict[str, Any], folder: Path) -> dict[str, list[str]]:
    """By parameter, for those that name a file. `folder` is the plug-in's."""
    checksums: dict[str, list[str]] = {}
    for key, value in params.items():
        found = (_checksum(*file) for file in _named_files(value, folder))
        if distinct := [*dict.fromkeys(found)]:
            checksums[key] = distinct
    return checksums


@contextmanager
def files_unchanged(
    params: dict[str, Any], folder: Path, expected: dict[str, list[str]]
) -> Iterator[None]:
    """Refuse the result of a run whose files were not those that its id hashes."""
    found = file_checksums(params, folder)
    others = {
        key: [*_named_files(params[key], folder)]
        for key in expected
        if found.get(key) != expected[key]
    }
    yield
    for key, files in others.items():
        # A file that the method itself writes, such as a log, is no input.
        if [*_named_files(params[key], folder)] == files:
            raise UserError(
                f"The file that `{key}` names, {params[key]}, has changed since the command "
                "started, or differs on this worker. Repeat the command with one file everywhere."
            )


def _named_files(value: Any, folder: Path) -> Iterator[tuple[Path, Stamp]]:
    """In the working folder and in the plug-in's, since it may look in either."""
    if isinstance(value, str):
        for base in (Path.cwd(), folder):
            with suppress(OSError, RuntimeError, ValueError):  # much text is no possible path
                path = base / Path(value).expanduser()
                if stat.S_ISREG((status := path.stat()).st_mode):
                    yield (
                        path,
                        (status.st_ino, status.st_size, status.st_ctime_ns, status.st_mtime_ns),
                    )
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _named_files(part, folder)


@cache
def _checksum(path: Path, stamp: Stamp) -> str:
    with suppress(PermissionError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return "unreadable"
