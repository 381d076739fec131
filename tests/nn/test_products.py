import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from fsbench.nn.ops import products
from fsbench.nn.ops.products import common_size, linear


@pytest.mark.parametrize("rows", [1, 2, 300])
@pytest.mark.parametrize("biased", [False, True])
def test_linear_matches_torch_in_outputs_and_gradients(rows, biased, monkeypatch):
    monkeypatch.setattr(products, "FEWEST_MULTIPLICATIONS", 0)
    torch.manual_seed(0)
    x, weight = torch.randn(70, rows).T, torch.randn(70, 33).T  # neither is contiguous
    parts = [x, weight, torch.randn(33)] if biased else [x, weight]
    inputs = [part.requires_grad_() for part in parts]
    direction = torch.randn(rows, 33)
    ours, plain = (
        [output, *torch.autograd.grad(output, inputs, direction)]
        for output in (linear(*inputs), F.linear(*inputs))
    )
    assert_close(ours, plain, rtol=1e-4, atol=1e-4)


def test_common_sizes_are_few_and_add_little():
    sizes = {rows: common_size(rows) for rows in range(1, 2**13)}
    assert all(rows <= size <= rows * 33 / 32 for rows, size in sizes.items())
    assert len({sizes[rows] for rows in range(2**12 + 1, 2**13)}) == 32
