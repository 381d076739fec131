"""What the readers share."""

import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar
from zipfile import ZipFile

import numpy as np

from fsbench.data.graphs import Graph, GraphSet
from fsbench.data.limits import LIMITS, check_limits
from fsbench.errors import UserError

Inputs = TypeVar("Inputs", bound=Graph | GraphSet)
MOST_NAMED = 10
NO_DATA = re.compile(r"[.~]|readme|licen[sc]e|requirements", re.IGNORECASE)
BINARY_ENDINGS = {
    *("xls", "xlsx", "ods", "parquet", "feather", "h5", "hdf5", "zip", "bz2", "xz"),
    *("mat", "npy", "npz", "pt", "pkl", "pickle", "bin", "rds", "rdata"),
}
DATA_ENDINGS = BINARY_ENDINGS | {
    *("csv", "tsv", "txt", "dat", "gz", "json", "jsonl", "mtx", "graphml", "gml", "gexf"),
    *("content", "cites", "edges", "edgelist", "adjlist", "feat", "emb"),
}


class Edges(NamedTuple):
    sources: np.ndarray  # positions of nodes
    targets: np.ndarray
    notes: tuple[str, ...] = ()


@contextmanager
def reading(path: object, layout: str) -> Iterator[None]:
    """Name the file in any failure. Parsers meet a damaged file with all kinds of exception."""
    try:
        if isinstance(path, Path):
            check_limits(bytes=path.stat().st_size)
        yield
    except UserError:
        raise
    except FileNotFoundError as error:
        raise UserError(f"There is no file {error.filename or path}.") from error
    except Exception as error:
        raise UserError(f"{path} cannot be read as {layout}: {str(error).rstrip('.')}.") from error


def whole_numbers(values: np.ndarray, what: str, least: int | None = 0) -> np.ndarray:
    """A flat array of ids or labels, which MATLAB files hold as floats."""
    flat = np.asarray(values).ravel()
    if flat.dtype.kind not in "biuf":
        raise ValueError(f"{what} holds {flat.dtype} values, which are not whole numbers")
    wrong = ~np.isfinite(flat) | (flat % 1 != 0) | (least is not None and flat < least)
    if wrong.any():
        bound = "" if least is None else f" from {least} up"
        raise ValueError(f"{what} holds {flat[wrong][0]}, which is not a whole number{bound}")
    return flat.astype(np.int64)


def check_unpacked_size(archive: ZipFile) -> None:
    """Reading a member stops at the size that it states, so this bounds the memory."""
    check_limits(bytes=sum(member.file_size for member in archive.infolist()))


def unpacked(path: Path) -> bytes:
    """The contents of a file, which may be gzipped."""
    if path.suffix.casefold() != ".gz":
        return path.read_bytes()
    with gzip.open(path) as file:
        # Seeking unpacks and forgets, so that a huge file is refused before it fills the memory.
        check_limits(bytes=file.seek(LIMITS["bytes"] + 1))
        file.seek(0)
        return file.read()


def listed(what: str, names: Iterable[object], advice: str = "") -> tuple[str, ...]:
    """A note that lists the names, if there are any."""
    texts = [*map(str, names)]
    more = f" and {len(texts) - MOST_NAMED:,} more" if len(texts) > MOST_NAMED else ""
    note = f"{what}: {', '.join(texts[:MOST_NAMED])}{more}. {advice}"
    return (note.rstrip(),) if texts else ()


def unused_files(paths: Iterable[Path], advice: str = "") -> tuple[str, ...]:
    """A note on those that look like data."""
    names = (
        path.name
        for path in paths
        if path.suffix.casefold().lstrip(".") in DATA_ENDINGS and not NO_DATA.match(path.name)
    )
    return listed("Files that are not used", names, advice)


def noted(inputs: Inputs, *notes: str) -> Inputs:
    return replace(inputs, notes=(*inputs.notes, *notes))


def natural_order(names: np.ndarray) -> np.ndarray:
    """The order that sorts text, by value if all of it is whole numbers."""
    order = np.argsort(names, kind="stable")
    try:
        return order[np.argsort(names[order].astype(np.int64), kind="stable")]
    except (ValueError, OverflowError):
        return order
