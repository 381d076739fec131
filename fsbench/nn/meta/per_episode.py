"""Layers that hold separate weights for each of several episodes, so that all train at once.

Weights and inputs alike have the episodes on their first axis.
"""

import copy
from collections.abc import Callable
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

Layers = TypeVar("Layers", bound=nn.Module)
Draw = Callable[..., Tensor]  # a shape to [episodes, *shape], uniform from 0 to 1


def episode_draws(seeds: list[int], device: torch.device) -> Draw:
    """Each episode has a stream of its own, so that its batch cannot change what it draws."""
    generators = [torch.Generator().manual_seed(seed) for seed in seeds]
    return lambda *shape: torch.stack(
        [torch.rand(shape, generator=generator, device="cpu") for generator in generators]
    ).to(device)


def repeated(layers: Layers, episodes: int) -> Layers:
    """A copy of one episode's layers for so many."""
    result = copy.deepcopy(layers)
    for module in result.modules():
        for name, weight in [*module.named_parameters(recurse=False)]:
            setattr(module, name, nn.Parameter(weight.detach().repeat_interleave(episodes, dim=0)))
    return result


def dropout(x: Tensor, rate: float, draw: Draw | None) -> Tensor:
    """Without `draw`, as in evaluation, nothing is dropped."""
    return x if draw is None else x * ((draw(*x.shape[1:]) >= rate) / (1 - rate))


def uniform(draw: Draw, bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(bound * (2 * draw(*shape) - 1))


def support_losses(logits: Tensor) -> Tensor:
    """Each episode's cross-entropy, from [episodes, way * shot, way] with rows class by class.

    Descending their sum gives each episode's weights the gradient that they would have alone.
    """
    episodes, supports, way = logits.shape
    labels = torch.arange(supports, device=logits.device) // (supports // way)
    return F.cross_entropy(logits.mT, labels.expand(episodes, -1), reduction="none").mean(1)


class Linear(nn.Module):
    """x W + b, both drawn as in `torch.nn.Linear`."""

    def __init__(self, inputs: int, outputs: int, draw: Draw) -> None:
        super().__init__()
        self.weight = uniform(draw, inputs**-0.5, inputs, outputs)
        self.bias = uniform(draw, inputs**-0.5, 1, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.flatten(1, -2), self.weight).unflatten(1, x.shape[1:-1])


class GraphAttention(nn.Module):
    """x_i ← the mean over heads of Σ_j α_ij W x_j, plus b (Veličković et al., ICLR 2018).

    α_ij is the softmax, over i's neighbours j, of LeakyReLU(a · [W x_i ; W x_j]), after dropout.
    """

    def __init__(
        self, inputs: int, outputs: int, draw: Draw, *, heads: int, slope: float, rate: float
    ) -> None:
        super().__init__()
        self.heads, self.slope, self.rate = heads, slope, rate
        self.weight = uniform(
            draw, (6 / (inputs + heads * outputs)) ** 0.5, inputs, heads * outputs
        )
        self.attention = uniform(draw, (6 / (heads + 2 * outputs)) ** 0.5, 1, heads, outputs, 2)
        self.bias = uniform(draw, 0, 1, 1, outputs)

    def forward(self, x: Tensor, neighbours: Tensor, draw: Draw | None) -> Tensor:
        """`x` is [episodes, batches, rows, width]; `neighbours` [episodes, batches, rows, rows]."""
        wx = (x.flatten(1, 2) @ self.weight).view(*x.shape[:3], self.heads, -1)
        wx = wx.transpose(2, 3).contiguous()  # [episodes, batches, heads, rows, outputs]
        of_i, of_j = (wx @ self.attention).chunk(2, dim=-1)
        logits = F.leaky_relu(of_i + of_j.mT, self.slope)
        alpha = logits.where(neighbours[:, :, None], -torch.inf).softmax(-1)
        return (dropout(alpha, self.rate, draw) @ wx).sum(2) / self.heads + self.bias
