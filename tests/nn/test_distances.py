import torch
from torch.testing import assert_close

from fsbench.nn.ops import distances


def test_shuffled_distances_are_the_plain_ones_with_equal_rows_and_fixed_points(monkeypatch):
    monkeypatch.setattr(distances, "ROWS_AT_ONCE", 4)
    torch.manual_seed(0)
    a = torch.randn(7, 5)[[0, 0, 0, 1, 2, 3, 4, 5, 6]].requires_grad_()
    permutations = torch.stack([torch.arange(9), torch.arange(9).roll(1), torch.randperm(9)])
    direction = torch.randn(3, 9)
    ours, plain = (
        [found, *torch.autograd.grad(found, a, direction)]
        for found in (
            distances.shuffled_distances(a, permutations),
            (a - a[permutations]).norm(dim=2),
        )
    )
    assert_close(ours, plain)
