"""A file that holds one matrix: NumPy's, SciPy's or Matrix Market's."""

import io
import re
from pathlib import Path
from typing import TypeAlias
from zipfile import ZipFile

import numpy as np
from scipy import sparse
from scipy.io import mminfo, mmread

from fsbench.data.limits import check_limits
from fsbench.data.readers.common import Edges, check_unpacked_size
from fsbench.data.readers.tables import TextFile

Matrix: TypeAlias = np.ndarray | sparse.sparray
BANNER = re.compile(r"\s*%+MatrixMarket", re.IGNORECASE)  # some collections write a single %


def read_matrix_or_text(path: Path, encoding: str) -> sparse.csr_array | TextFile:
    if path.suffix.casefold() == ".npy":
        return checked_matrix(np.load(path, mmap_mode="r"))
    if path.suffix.casefold() == ".npz":
        with ZipFile(path) as archive:
            check_unpacked_size(archive)
        return checked_matrix(sparse.load_npz(path))
    file = TextFile.read(path, encoding)
    if not BANNER.match(file.text):
        return file
    content = BANNER.sub("%%MatrixMarket", file.text, count=1).encode()
    rows, columns, entries, *_ = mminfo(io.BytesIO(content))
    # The reader makes room for as many entries as the file states.
    check_limits(nodes=max(rows, columns), bytes=8 * entries)
    return checked_matrix(mmread(io.BytesIO(content), spmatrix=False))


def checked_matrix(matrix: Matrix) -> sparse.csr_array:
    """A vector becomes a column."""
    if matrix.ndim not in (1, 2) or matrix.dtype.kind not in "biuf":
        raise ValueError(f"an array of {shape(matrix)} {matrix.dtype} is no matrix of numbers")
    check_limits(nodes=matrix.shape[0])
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    columns = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    return sparse.csr_array(columns.astype(np.float32) if matrix.dtype == "f2" else columns)


def matrix_edges(matrix: sparse.csr_array, name: str) -> Edges:
    """Every entry that is not 0 is an edge."""
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"{name} is {shape(matrix)}, and an adjacency matrix is square")
    if not np.isfinite(matrix.data).all():
        raise ValueError(f"{name} holds NaN or infinity. Write 0 where there is no edge")
    is_weighted = not np.isin(matrix.data, (0, 1)).all()
    notes = (f"The edge weights in {name} are not used.",) if is_weighted else ()
    sources, targets = matrix.nonzero()
    return Edges(sources, targets, notes)


def shape(array: Matrix) -> str:
    return " × ".join(f"{size:,}" for size in array.shape) or "1"
