"""What the readers share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fsbench.errors import UserError


@contextmanager
def reading(path: Path, layout: str) -> Iterator[None]:
    """Name the file in any failure. Parsers meet a damaged file with all kinds of exception."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"{path} cannot be read as {layout}: {error}.") from error


def whole_numbers(values: np.ndarray, what: str) -> np.ndarray:
    """A flat array of ids or labels, which MATLAB files hold as floats."""
    flat = np.asarray(values).ravel()
    wrong = ~np.isfinite(flat) | (flat != np.round(flat)) | (flat < 0)
    if wrong.any():
        raise ValueError(f"{what} holds {flat[wrong][0]}, which is not a whole number from 0 up")
    return flat.astype(np.int64)
