"""The steps of a GIN layer between its linear maps, with their derivatives written out.

On many rows, a fresh tensor costs about as much as a matrix product. So these steps overwrite
the gradients that they are given, and can be differentiated only once.

Without them a run of FAITH on `reddit-12k` takes 1.56 times as long (`benchmarks/workarounds.py`).
"""

from typing import Any

import torch
from torch import Tensor, nn

from fsbench.nn.ops.sparse import SparseMatrix


def aggregate(h: Tensor, own: Tensor, neighbours: SparseMatrix, epsilon: Tensor) -> Tensor:
    """(1 + ε) h[own] + neighbours @ h."""
    return _Aggregate.apply(h, own, neighbours, epsilon)


def normalised_relu(norm: nn.BatchNorm1d, rows: Tensor, copies: Tensor) -> Tensor:
    """ReLU(norm(rows)), as if row i occurred copies[i] times. It may overwrite `rows`."""
    if not norm.training:
        return norm(rows).relu_()
    return _NormalisedReLU.apply(rows, norm.weight, norm.bias, copies, norm)


class _Aggregate(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, h: Tensor, own: Tensor, neighbours: SparseMatrix, epsilon: Tensor
    ) -> Tensor:
        own_rows = h.index_select(0, own)
        context.neighbours = neighbours
        context.save_for_backward(own, own_rows, epsilon)
        return (neighbours @ h).addcmul_(own_rows, 1 + epsilon)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        own, own_rows, epsilon = context.saved_tensors
        by_epsilon = own_rows.mul_(gradient).sum().view_as(epsilon)
        by_h = context.neighbours.transposed_parts.times(gradient.contiguous())
        return by_h.index_add_(0, own, gradient.mul_(1 + epsilon)), None, None, by_epsilon


class _NormalisedReLU(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, rows: Tensor, weight: Tensor, bias: Tensor, copies: Tensor, norm: Any
    ) -> Tensor:
        total = copies.sum()
        shares = copies / total
        mean = shares @ rows
        centred = rows.detach().sub_(mean)
        result = centred.square()
        variance = shares @ result
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * total / (total - 1).clamp(min=1), norm.momentum)
        norm.num_batches_tracked += 1
        inverse_std = (variance + norm.eps).rsqrt()
        torch.addcmul(bias, centred, weight * inverse_std, out=result).relu_()
        context.save_for_backward(centred, result, weight, inverse_std, shares)
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        centred, result, weight, inverse_std, shares = context.saved_tensors
        torch.ops.aten.threshold_backward(gradient, result, 0, grad_input=gradient)
        # The gradients of the scale and the shift are those of an unweighted normalisation.
        mean, wanted = torch.zeros_like(weight), [False, True, True]
        _, by_weight, by_bias = torch.ops.aten.native_batch_norm_backward(
            gradient, centred, weight, None, None, mean, inverse_std, True, 0.0, wanted
        )
        # A row moves the mean and the variance in proportion to its share.
        moved = torch.addcmul(by_bias, centred, by_weight * inverse_std, out=centred)
        gradient.addcmul_(moved, shares[:, None], value=-1).mul_(weight * inverse_std)
        return gradient, by_weight, by_bias, None, None
