"""A linear layer or graph convolution, on sparse or dense inputs."""

from typing import Literal

import torch
from torch import Tensor, nn

from fsbench.nn.ops.sparse import SparseMatrix

Init = Literal["glorot", "kaiming", "fan-in", "fan-out"]


class Affine(nn.Module):
    """H W + b, or M H W + b if it is given a propagation matrix M.

    "glorot" (uniform) and "kaiming" (normal) start b at zero. "fan-in", which is PyTorch's default,
    and "fan-out" draw W and b uniformly within ±1/√(that width).
    """

    def __init__(self, inputs: int, outputs: int, init: Init) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        if init == "glorot":
            nn.init.xavier_uniform_(self.weight)
        elif init == "kaiming":
            nn.init.normal_(self.weight, std=(2 / inputs) ** 0.5)
        else:
            bound = (inputs if init == "fan-in" else outputs) ** -0.5
            nn.init.uniform_(self.weight, -bound, bound)
            nn.init.uniform_(self.bias, -bound, bound)

    def forward(self, h: SparseMatrix | Tensor, propagation: SparseMatrix | None = None) -> Tensor:
        product = h @ self.weight
        return (product if propagation is None else propagation @ product).add_(self.bias)
