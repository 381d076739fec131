"""Batch normalisation of rows that each stand for several equal ones."""

from typing import Any

import torch
from torch import Tensor, nn


def normalised_relu(norm: nn.BatchNorm1d, rows: Tensor, copies: Tensor) -> Tensor:
    """ReLU(norm(rows)), as if row i occurred copies[i] times. It overwrites `rows`."""
    if not norm.training:
        return norm(rows).relu_()
    return _NormalisedReLU.apply(rows, norm.weight, norm.bias, copies, norm)


class _NormalisedReLU(torch.autograd.Function):
    """Written out because passes over the rows, not arithmetic, are what this step costs."""

    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, copies: Tensor, norm: Any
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
        ctx.save_for_backward(centred, result, weight, inverse_std, shares)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        centred, result, weight, inverse_std, shares = ctx.saved_tensors
        gradient = torch.ops.aten.threshold_backward(gradient, result, 0)
        scratch = gradient * centred
        by_bias, by_weight = gradient.sum(0), scratch.sum(0) * inverse_std
        # A row moves the mean and the variance in proportion to its share.
        torch.addcmul(by_bias, centred, by_weight * inverse_std, out=scratch)
        gradient.addcmul_(scratch, shares[:, None], value=-1).mul_(weight * inverse_std)
        return gradient, by_weight, by_bias, None, None
