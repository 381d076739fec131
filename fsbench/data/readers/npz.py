"""NumPy's npz. A sparse matrix in it is four arrays, such as `adj_data` and `adj_indices`."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from scipy import sparse

from fsbench.data.graphs import Graph
from fsbench.data.limits import check_limits
from fsbench.data.readers.arrays import graph_of_arrays
from fsbench.data.readers.common import check_unpacked_size, reading
from fsbench.data.readers.matrices import Matrix

CSR_PARTS = "data", "indices", "indptr", "shape"


def read_npz(
    path: Path, keys: Mapping[str, str] = MappingProxyType({})
) -> tuple[Graph, np.ndarray]:
    """The graph and its labels."""
    with reading(path, "an npz graph"), path.open("rb") as file, NpzFile(file) as archive:
        check_unpacked_size(ZipFile(file))
        if "format" in archive and "shape" in archive:
            raise ValueError(
                'it is one SciPy matrix, without labels. Use format = "csv", and name it as `edges`'
            )
        arrays: dict[str, Callable[[], Matrix]] = {
            name: partial(_array, archive, name) for name in archive
        }
        for start in (name.removesuffix("indptr") for name in archive if name.endswith("indptr")):
            if all(start + part in archive for part in CSR_PARTS):
                arrays = {n: a for n, a in arrays.items() if n.removeprefix(start) not in CSR_PARTS}
                arrays[start.rstrip("_.")] = partial(_csr, archive, start)
        return graph_of_arrays(arrays, keys)


def _array(archive: NpzFile, name: str) -> np.ndarray:
    try:
        return archive[name]
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise ValueError(
            f"{name} is pickled, and fsbench unpickles nothing. Save text with .astype(str), and a "
            f"sparse matrix as its CSR parts {', '.join(f'{name}_{part}' for part in CSR_PARTS)}"
        ) from None


def _csr(archive: NpzFile, start: str) -> sparse.csr_array:
    *parts, shape = (archive[start + part] for part in CSR_PARTS)
    check_limits(nodes=int(shape[0]))
    return sparse.csr_array(tuple(parts), shape=tuple(shape.tolist()))
