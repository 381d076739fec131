import numpy as np
import pytest
import torch
from torch.testing import assert_close

from fsbench.data.graphs import canonical
from fsbench.methods.base import CPU
from fsbench.nn.ops.sparse import SparseMatrix, gram, is_dense, sparse_dropout, unit_rows


@pytest.fixture(params=[0.3, 1], ids=["mostly zero", "mostly full"])
def dense(request):
    """Signed. The first and last rows and the last column are empty."""
    torch.manual_seed(0)
    matrix = torch.randn(12, 40) * (torch.rand(12, 40) < request.param)
    matrix[[0, -1]] = matrix[:, -1] = 0
    assert is_dense(canonical(matrix.numpy())) == (request.param == 1)
    return matrix


@pytest.mark.parametrize("scale", [1, 0], ids=["some entries", "no entries"])
def test_product_is_the_dense_one(dense, scale):
    dense = dense * scale
    weight, direction = torch.randn(40, 4, requires_grad=True), torch.randn(12, 4)
    product = SparseMatrix(canonical(dense.numpy()), CPU) @ weight
    assert_close(product, dense @ weight)
    assert_close(torch.autograd.grad(product, weight, direction)[0], dense.T @ direction)


def test_gram_is_the_dense_one(dense):
    episodes = dense.view(3, 4, 40)
    assert_close(gram(canonical(dense.numpy()), 3, 2, CPU), episodes @ episodes[:, :2].mT)


@pytest.mark.parametrize("norm", [1, 2])
def test_unit_rows_leaves_empty_rows_empty(dense, norm):
    rows = unit_rows(canonical(dense.numpy()), norm)
    assert_close(torch.tensor(rows.toarray()), torch.nn.functional.normalize(dense, p=norm))


def test_dropout_drops_its_share_and_rescales_the_rest():
    torch.manual_seed(0)
    matrix = canonical(np.full((100, 100), 3))
    dropped = sparse_dropout(matrix, 0.25).toarray()
    assert set(dropped.flat) == {0, 4}
    assert (dropped == 0).mean() == pytest.approx(0.25, abs=0.02)
    assert (matrix.data == 3).all()
