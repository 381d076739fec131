"""Distances from each row to its partners in some permutations, without holding the differences."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

ROWS_AT_ONCE = 512  # on a CPU, whose cache then holds their differences


def shuffled_distances(a: Tensor, permutations: Tensor) -> Tensor:
    """‖a_i − a_π(i)‖, from [rows, width] and [permutations, rows] to [permutations, rows]."""
    return _ShuffledDistances.apply(a, permutations)


class _ShuffledDistances(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, a: Tensor, permutations: Tensor) -> Tensor:
        size = ROWS_AT_ONCE if a.is_cpu else len(a)
        parts = zip(a.split(size), permutations.split(size, dim=1), strict=True)
        distances = torch.cat([F.embedding(ids, a).sub_(own).norm(dim=2) for own, ids in parts], 1)
        context.save_for_backward(a, permutations, distances)
        return distances

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        # Row i gets Σ_j w_ij (a_i − a_j), over the partners that it has and those that have it.
        a, permutations, distances = context.saved_tensors
        own = torch.arange(len(a), device=a.device).expand_as(permutations)
        inverses = torch.empty_like(permutations).scatter_(1, permutations, own)
        w = (gradient / distances).where(distances > 0, 0)
        w = torch.cat([w, w.gather(1, inverses)])
        rows, weights = (
            torch.cat([own[:1], permutations, inverses]),
            torch.cat([w.sum(0)[None], -w]),
        )
        return F.embedding_bag(rows.T, a, mode="sum", per_sample_weights=weights.T), None
