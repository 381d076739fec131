"""Where datasets, and what is derived from them, are kept."""

import os
from pathlib import Path

import pooch


def data_folder() -> Path:
    return _folder("FSBENCH_DATA", "data")


def cache_folder() -> Path:
    """Apart from the data folder, which may be read-only."""
    return _folder("FSBENCH_CACHE", "derived")


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or pooch.os_cache("fsbench") / default).expanduser()
