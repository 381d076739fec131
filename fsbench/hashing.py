"""Hashes of contents, equal on every machine."""

import hashlib
import json

import numpy as np


def digest(*parts: object) -> str:
    """Hash arrays by shape and value, and anything else as JSON with sorted keys."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(str(part.shape).encode())
            hasher.update(part.astype("<f4" if part.dtype.kind == "f" else "<i8").tobytes())
        else:
            hasher.update(json.dumps(part, sort_keys=True).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:16]


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
