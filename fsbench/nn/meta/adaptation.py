"""First-order MAML's inner loop, for many episodes at once and whatever the feature width.

The first layer, Y = X W + b, is never copied. A step on W and b down a loss of the support rows S
moves its outputs by exactly −lr (X X_Sᵀ + 1) ∂L/∂Y_S, so the loop adapts Y itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from scipy import sparse
from torch import Tensor

from fsbench.nn.encoders.affine import Affine
from fsbench.nn.meta.training import EpisodicParameters
from fsbench.nn.ops.sparse import SparseMatrix, gram
from fsbench.parameters import Count, Size, Weight


class AdaptationParameters(EpisodicParameters):
    episodes_per_step: Size = 1
    inner_steps: Count = 10
    inner_lr: Weight = 0.1


@dataclass(frozen=True)
class Learners:
    """One copy of a network per episode: its first layer's outputs, and its later layers."""

    y: Tensor  # [episodes, rows, width]; the support rows come first
    kernel: Tensor  # [episodes, rows, support rows]: X X_Sᵀ + 1
    weights: list[Tensor]  # W [episodes, in, out] and b [episodes, 1, out] of each later layer

    @classmethod
    def of(
        cls, layers: list[Affine], x: sparse.csr_array, episodes: int, support_rows: int
    ) -> "Learners":
        """`x` holds the first layer's inputs, episode after episode."""
        first, *later = layers
        device = first.weight.device
        weights = [weight for layer in later for weight in (layer.weight, layer.bias[None])]
        return cls(
            first(SparseMatrix(x, device)).unflatten(0, (episodes, -1)),
            gram(x, episodes, support_rows, device) + 1,
            [weight.expand(episodes, -1, -1) for weight in weights],
        )

    @property
    def support(self) -> Tensor:
        return self.y[:, : self.kernel.shape[2]]

    @property
    def query(self) -> Tensor:
        return self.y[:, self.kernel.shape[2] :]

    def adapted(self, scores: Callable[..., Tensor], steps: int, lr: float) -> "Learners":
        """After gradient descent on each episode's cross-entropy over its supports.

        `scores(support rows of Y, *weights)` is [episodes, way * shot, way], class by class.
        Gradients pass back through the result as if the steps were constants.
        """
        kernel = self.kernel[:, : self.support.shape[1]]
        start = [self.support.detach(), *(weight.detach() for weight in self.weights)]
        moves = [torch.zeros_like(part) for part in start]
        for _ in range(steps):
            now = [torch.baddbmm(start[0], kernel, moves[0])]
            now += [weight + move for weight, move in zip(start[1:], moves[1:], strict=True)]
            with torch.enable_grad():
                logits = scores(*(part.requires_grad_() for part in now))
            gradients = torch.autograd.grad(logits, now, _errors(logits.detach()))
            for move, gradient in zip(moves, gradients, strict=True):
                move.sub_(gradient, alpha=lr / logits.shape[1])
        weights = [weight + move for weight, move in zip(self.weights, moves[1:], strict=True)]
        return replace(self, y=self.y + self.kernel @ moves[0], weights=weights)


def _errors(logits: Tensor) -> Tensor:
    """The gradient of the supports' summed cross-entropy: probabilities less one-hot labels."""
    episodes, _, way = logits.shape
    errors = logits.softmax(-1)
    errors.view(episodes, way, -1, way).diagonal(dim1=1, dim2=3).sub_(1)
    return errors
