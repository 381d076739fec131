"""MAML's inner loop, with its exact gradient."""

from collections.abc import Callable
from typing import Generic, TypeVar

import torch
from torch import Tensor

Weights = dict[str, Tensor]
Report = TypeVar("Report")


class Descent(Generic[Report]):
    """Gradient steps θ ← θ − lr ∇L(θ), where `objective` gives L and anything else of interest.

    Unless they are `recorded`, the steps hold no memory but their weights, and `backward` computes
    each of them again.
    """

    def __init__(
        self,
        start: Weights,
        objective: Callable[[Weights], tuple[Tensor, Report]],
        lr: float,
        recorded: bool = False,
    ) -> None:
        self.path, self.objective, self.lr, self.recorded = [start], objective, lr, recorded

    def step(self) -> Report:
        """Add the next weights to `path`, and return the report on those before."""
        weights = self.path[-1]
        loss, report = self.objective(weights)
        # Scaling the loss spares a pass over every weight's gradient.
        moves = torch.autograd.grad(
            -self.lr * loss, [*weights.values()], create_graph=self.recorded
        )
        with torch.set_grad_enabled(self.recorded):
            pairs = zip(weights.items(), moves, strict=True)
            self.path.append({name: (w + move).requires_grad_() for (name, w), move in pairs})
        return report

    def backward(self, outer_loss: Tensor) -> None:
        """Pass the gradient of a loss of the last weights back through all the steps."""
        if self.recorded:
            outer_loss.backward()
            return
        carried = list(torch.autograd.grad(outer_loss, list(self.path[-1].values())))
        # Going back over a step multiplies the gradient by I − lr ∇²L(θ).
        for weights in reversed(self.path[:-1]):
            theta = list(weights.values())
            gradients = torch.autograd.grad(self.objective(weights)[0], theta, create_graph=True)
            products = torch.autograd.grad(gradients, theta, carried)
            carried = [v.add(hv, alpha=-self.lr) for v, hv in zip(carried, products, strict=True)]
        torch.autograd.backward(list(self.path[0].values()), carried)
