"""Sparse matrices. SciPy slices them on the host, and torch multiplies them on any device."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

NON_ZEROS_AT_ONCE = 2**23
NARROWEST_DENSE, LEAST_DENSITY = 32, 0.65


def is_dense(matrix: sparse.csr_array) -> bool:
    """As a text model's vectors are, even after some dropout. Dense products are then faster."""
    rows, columns = matrix.shape
    return bool(columns >= NARROWEST_DENSE and matrix.nnz >= LEAST_DENSITY * rows * columns > 0)


class SparseMatrix:
    """A constant matrix whose product with a tensor, `matrix @ dense`, is differentiable."""

    def __init__(self, matrix: sparse.csr_array, device: torch.device) -> None:
        self.matrix, self.device = matrix, device

    @cached_property
    def parts(self) -> tuple[Tensor, Tensor, Tensor]:
        return _parts(self.matrix, self.device)

    @cached_property
    def entries(self) -> Tensor:
        return torch.as_tensor(self.matrix.toarray(), device=self.device, dtype=torch.float32)

    @cached_property
    def transposed(self) -> "SparseMatrix":
        return SparseMatrix(self.matrix.T.tocsr(), self.device)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if is_dense(self.matrix):
            return self.entries.to(dense) @ dense
        return _Product.apply(self, dense)


class _Product(torch.autograd.Function):
    # `embedding_bag` is a sparse product, but its own backward pass is several times slower than
    # a second product with the transpose. With torch's own sparse product a run of TENT takes 4.2
    # times as long (benchmarks/workarounds.py).

    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        context.matrix = matrix
        columns, starts, values = matrix.parts
        return _multiply(columns, starts, values.to(dense), dense.detach().contiguous())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.transposed @ gradient


def on_host(ids: Tensor) -> np.ndarray:
    """Ids of any shape, as a flat index into a SciPy matrix."""
    return ids.flatten().cpu().numpy()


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


def unit_rows(matrix: sparse.csr_array, norm: int) -> sparse.csr_array:
    """Each row divided by its L1 or L2 norm. Rows of zeros stay so."""
    powers = with_values(matrix, np.abs(matrix.data) ** norm)
    lengths = (powers @ np.ones(matrix.shape[1], np.float32)) ** (1 / norm)
    divisors = np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return with_values(matrix, matrix.data / divisors)


def sparse_dropout(matrix: sparse.csr_array, rate: float) -> sparse.csr_array:
    """Dropout leaves zeros as they are, so only the non-zeros need a draw."""
    kept = torch.rand(matrix.nnz, device="cpu").numpy() >= rate
    return with_values(matrix, matrix.data * kept / (1 - rate))


def gram(rows: sparse.csr_array, episodes: int, leading: int, device: torch.device) -> Tensor:
    """The inner products of each episode's n rows with its first `leading` rows.

    [episodes * n, features] to [episodes, n, leading].
    """
    n, features = rows.shape[0] // episodes, rows.shape[1]
    if is_dense(rows):
        x = SparseMatrix(rows, device).entries.view(episodes, n, features)
        return x @ x[:, :leading].mT
    columns, starts, values = _parts(rows, device)
    places = torch.as_tensor(
        np.repeat(np.arange(episodes * n) % n, np.diff(rows.indptr)), device=device
    )
    # The leading rows are written into one dense matrix and wiped from it again, so that an
    # episode's cost depends on its non-zeros and not on the number of features.
    dense = values.new_zeros(features, leading)
    products = []
    for first in range(0, episodes * n, n):
        start, middle, end = rows.indptr[[first, first + leading, first + n]].tolist()
        written = columns[start:middle], places[start:middle]
        dense[written] = values[start:middle]
        bags = starts[first : first + n + 1] - start
        products.append(_multiply(columns[start:end], bags, values[start:end], dense))
        dense[written] = 0
    return torch.stack(products)


def _parts(matrix: sparse.csr_array, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
    return (
        torch.as_tensor(matrix.indices, device=device),
        torch.as_tensor(matrix.indptr, device=device),
        torch.as_tensor(matrix.data, device=device, dtype=torch.float32),
    )


def _multiply(columns: Tensor, starts: Tensor, values: Tensor, dense: Tensor) -> Tensor:
    """A matrix in CSR form times a dense one."""
    return F.embedding_bag(
        columns, dense, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )
