"""What the readers share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from fsbench.data.limits import check_limits
from fsbench.errors import UserError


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


def whole_numbers(values: np.ndarray, what: str, least: int = 0) -> np.ndarray:
    """A flat array of ids or labels, which MATLAB files hold as floats."""
    flat = np.asarray(values).ravel()
    wrong = ~np.isfinite(flat) | (flat != np.round(flat)) | (flat < least)
    if wrong.any():
        raise ValueError(
            f"{what} holds {flat[wrong][0]}, which is not a whole number from {least} up"
        )
    return flat.astype(np.int64)


def check_unpacked_size(archive: ZipFile) -> None:
    """Reading a member stops at the size that it states, so this bounds the memory."""
    check_limits(bytes=sum(member.file_size for member in archive.infolist()))


def natural_order(names: np.ndarray) -> np.ndarray:
    """The order that sorts text, by value if all of it is whole numbers."""
    order = np.argsort(names, kind="stable")
    try:
        return order[np.argsort(names[order].astype(np.int64), kind="stable")]
    except (ValueError, OverflowError):
        return order
