"""One MATLAB file, of version 7 or earlier."""

import struct
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from scipy import io

from fsbench.data.graphs import Graph
from fsbench.data.limits import check_limits
from fsbench.data.readers.arrays import Arrays, graph_of_arrays
from fsbench.data.readers.common import reading
from fsbench.data.readers.matrices import Matrix

HEADER_BYTES, COMPRESSED, PIECE = 128, 15, 2**14


def read_mat(path: Path, keys: Mapping[str, str]) -> tuple[Graph, np.ndarray]:
    """The graph and its labels."""
    with reading(path, "a MATLAB graph"):
        return graph_of_arrays(mat_arrays(path), keys, may_count_from_one=True)


def mat_arrays(path: Path) -> Arrays:
    version, _ = io.matlab.matfile_version(path)
    if version > 1:
        raise ValueError("it is of version 7.3. Save it with save(..., '-v7')")
    if version:
        _check_unpacked_size(path)
    return {name: partial(_array, path, name) for name, *_ in io.whosmat(path)}


def _array(path: Path, name: str) -> Matrix:
    array = io.loadmat(path, variable_names=[name], spmatrix=False)[name]
    if array.dtype != object:
        return array
    if not all(cell.size <= 1 and cell.dtype.kind == "U" for cell in array.flat):
        raise ValueError(f"{name} is a cell array of other things than text. Save a matrix")
    return np.array(["".join(cell.flat) for cell in array.flat])


def _check_unpacked_size(path: Path) -> None:
    """Each variable is packed on its own, and SciPy unpacks it whatever its size."""
    with path.open("rb") as file:
        order, total = "<" if file.read(HEADER_BYTES).endswith(b"IM") else ">", 0
        while len(tag := file.read(8)) == 8:
            kind, size = struct.unpack(f"{order}II", tag)
            end, unpacker = file.tell() + size, zlib.decompressobj()
            while kind == COMPRESSED and (piece := file.read(min(PIECE, end - file.tell()))):
                check_limits(bytes=(total := total + len(unpacker.decompress(piece))))
            file.seek(end)
