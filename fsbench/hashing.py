"""Hashes of contents, equal on every machine."""

import hashlib
import json
from typing import IO

import numpy as np


class ArrayFile:
    """An array that grows by rows in a file, and has the digest that it would have in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.shape: tuple[int, ...] = (0,)

    def append(self, rows: np.ndarray) -> None:
        self.file.write(_canonical(rows).data)
        self.shape = self.shape[0] + len(rows), *rows.shape[1:]


def digest(*parts: object) -> str:
    """Hash arrays by shape and value, and anything else as JSON with sorted keys."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(str(part.shape).encode())
            hasher.update(_canonical(part).data)
        elif isinstance(part, ArrayFile):
            hasher.update(str(part.shape).encode())
            part.file.seek(0)
            while chunk := part.file.read(2**16):
                hasher.update(chunk)
        else:
            hasher.update(json.dumps(part, sort_keys=True).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:16]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _canonical(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, "<f4" if array.dtype.kind == "f" else "<i8").ravel()
