"""Sparse matrices. SciPy slices them on the host, and torch multiplies them on any device."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fsbench.uploads import uploaded

NON_ZEROS_AT_ONCE = 2**23
NARROWEST_DENSE, LEAST_DENSITY = 32, 0.65


def is_dense(matrix: sparse.csr_array) -> bool:
    """As a text model's vectors are, even after some dropout. Dense products are then faster."""
    rows, columns = matrix.shape
    return bool(columns >= NARROWEST_DENSE and matrix.nnz >= LEAST_DENSITY * rows * columns > 0)


class CSR(NamedTuple):
    """A matrix in CSR form, on a device."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    def times(self, dense: Tensor) -> Tensor:
        columns, starts, values = self
        return torch.embedding_bag(
            dense, columns, starts, per_sample_weights=values.to(dense), include_last_offset=True
        )[0]


class SparseMatrix:
    """A constant matrix whose product with a tensor, `matrix @ dense`, is differentiable."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        self.matrix, self.device = matrix, device

    @cached_property
    def parts(self) -> CSR:
        return CSR(*uploaded(_arrays(self.matrix), self.device))

    @cached_property
    def transposed_parts(self) -> CSR:
        return CSR(*uploaded(_arrays(self.matrix.tocsc()), self.device))

    @cached_property
    def entries(self) -> Tensor:
        return uploaded([self.matrix.toarray()], self.device)[0]

    def __matmul__(self, dense: Tensor) -> Tensor:
        if is_dense(self.matrix):
            return self.entries.to(dense) @ dense
        return _Product.apply(self, dense, False)


class _Product(torch.autograd.Function):
    # `embedding_bag` is a sparse product, but its own backward pass is several times slower than
    # a second product with the transpose. With torch's own sparse product a run of TENT takes 4.2
    # times as long (benchmarks/workarounds.py).

    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, dense: Tensor, transposed: bool) -> Tensor:
        context.matrix, context.transposed = matrix, transposed
        parts = matrix.transposed_parts if transposed else matrix.parts
        return parts.times(dense.detach().contiguous())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, None]:
        return None, _Product.apply(context.matrix, gradient, not context.transposed), None


def to_device(device: torch.device, *items: np.ndarray | Tensor | sparse.csr_array) -> list[Any]:
    """Arrays as tensors, and each sparse matrix as a `SparseMatrix`, all in one upload."""
    arrays: list[Any] = []
    for item in items:
        if not isinstance(item, sparse.csr_array):
            arrays.append(item)
        elif not is_dense(item):
            arrays += _arrays(item) + (_arrays(item.tocsc()) if torch.is_grad_enabled() else [])
    tensors = iter(uploaded(arrays, device))

    def on_device(matrix: sparse.csr_array) -> SparseMatrix:
        result = SparseMatrix(matrix, device)
        if not is_dense(matrix):
            result.parts = CSR(*islice(tensors, 3))
            if torch.is_grad_enabled():
                result.transposed_parts = CSR(*islice(tensors, 3))
        return result

    return [on_device(i) if isinstance(i, sparse.csr_array) else next(tensors) for i in items]


def on_host(ids: Tensor) -> np.ndarray:
    """Ids of any shape, as a flat index into a SciPy matrix."""
    return ids.flatten().cpu().numpy()


def distinct(ids: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """The ids that occur, in rising order, and where each of `ids` stands among them."""
    found, places = np.unique(on_host(ids), return_inverse=True)
    return found, places.reshape(ids.shape)


def bounded_parts(sizes: np.ndarray, most: float) -> Iterator[slice]:
    """Runs of items whose sizes add up to at most `most`. A larger item stands alone."""
    ends, start = np.cumsum(sizes), 0
    while start < len(sizes):
        limit = ends[start] - sizes[start] + most
        stop = max(int(np.searchsorted(ends, limit, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The matrix with other values in place of its non-zeros."""
    values = values.astype(np.float32, copy=False)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def entry_rows(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each non-zero, as `matrix.indices` is its column."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_entries(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the non-zeros of `matrix[rows]` stand in `matrix.data`, and its `indptr`.

    For a few short rows, SciPy's checks cost more than this.
    """
    firsts, ends = matrix.indptr[rows], matrix.indptr[rows + 1]
    starts = np.zeros(len(rows) + 1, firsts.dtype)
    np.cumsum(ends - firsts, out=starts[1:])
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], ends - firsts), starts


def unit_rows(matrix: sparse.csr_array, norm: int) -> sparse.csr_array:
    """Each row divided by its L1 or L2 norm. Rows of zeros stay so."""
    powers = with_values(matrix, np.abs(matrix.data) ** norm)
    lengths = (powers @ np.ones(matrix.shape[1], np.float32)) ** (1 / norm)
    divisors = np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return with_values(matrix, matrix.data / divisors)


def sparse_dropout(matrix: sparse.csr_array, rate: float) -> sparse.csr_array:
    """Dropout leaves zeros as they are, so only the non-zeros need a draw. It stores no zeros."""
    kept = np.flatnonzero(torch.rand(matrix.nnz, device="cpu").numpy() >= rate)
    starts = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    parts = matrix.data.take(kept) / (1 - rate), matrix.indices.take(kept), starts
    return sparse.csr_array(parts, matrix.shape)


def gram(rows: sparse.csr_array, episodes: int, leading: int, device: torch.device) -> Tensor:
    """The inner products of each episode's n rows with its first `leading` rows.

    [episodes * n, features] to [episodes, n, leading].
    """
    n, features = rows.shape[0] // episodes, rows.shape[1]
    if is_dense(rows):
        x = SparseMatrix(rows, device).entries.view(episodes, n, features)
        return x @ x[:, :leading].mT
    columns, starts, values, places = uploaded([*_arrays(rows), entry_rows(rows) % n], device)
    # The leading rows are written into one dense matrix and wiped from it again, so that an
    # episode's cost depends on its non-zeros and not on the number of features.
    dense = values.new_zeros(features, leading)
    products = []
    for first in range(0, episodes * n, n):
        start, middle, end = rows.indptr[[first, first + leading, first + n]].tolist()
        written = columns[start:middle], places[start:middle]
        dense[written] = values[start:middle]
        bags = starts[first : first + n + 1] - start
        products.append(CSR(columns[start:end], bags, values[start:end]).times(dense))
        dense[written] = 0
    return torch.stack(products)


def _arrays(matrix: sparse.csr_array | sparse.csc_array) -> list[np.ndarray]:
    return [matrix.indices, matrix.indptr, matrix.data.astype(np.float32, copy=False)]
