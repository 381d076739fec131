"""An E(n)-equivariant network (Satorras et al., ICML 2021) on the nodes of episodes.

Every support is joined to every query, so messages are dense tensors and need no edge list.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HIDDEN = 64
CACHED_PAIRS = 4096  # the messages of about this many pairs stay in a core's cache


class Points(NamedTuple):
    x: Tensor  # [episodes, nodes, coordinates]
    h: Tensor  # [episodes, nodes, properties]


class EGNNLayer(nn.Module):
    """For node i with neighbours j:

        m_ij = φ_m([h_i ; h_j ; ‖x_i − x_j‖²])
        x_i ← x_i + mean_j (x_i − x_j) φ_x(m_ij)
        h_i ← h_i + φ_h([h_i ; Σ_j m_ij])

    `complete` takes the mean over all other nodes. Without `residual`, φ_h replaces h_i. Without
    `equivariant`, φ_m reads [h ; x] in place of h. The `last` layer leaves h as it is.
    """

    def __init__(
        self,
        coordinates: int,
        properties: int,
        *,
        complete: bool,
        residual: bool,
        equivariant: bool,
        last: bool,
    ) -> None:
        super().__init__()
        self.complete, self.residual, self.equivariant = complete, residual, equivariant
        read = properties if equivariant else properties + coordinates
        self.pair = nn.Linear(2 * read + 1, HIDDEN)  # the first layer of φ_m
        self.phi_m = nn.Sequential(nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU())
        step = nn.Linear(HIDDEN, 1, bias=False)
        nn.init.xavier_uniform_(step.weight, gain=0.001)
        self.phi_x = nn.Sequential(
            nn.Linear(HIDDEN, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU(), step
        )
        self.phi_h = None
        if not last:
            self.phi_h = nn.Sequential(
                nn.Linear(properties + HIDDEN, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, properties)
            )

    def forward(self, own: Points, others: Points) -> Points:
        """Update one side of the task graph from the other."""
        m = self.messages(own, others)
        push, count = self.push(own, others, m), others.x.shape[1]
        if self.complete:
            push = push + self.push(own, own, self.messages(own, own))
            count += own.x.shape[1] - 1
        h = own.h
        if self.phi_h is not None:
            update = self.phi_h(torch.cat([h, m.sum(2)], dim=-1))
            h = h + update if self.residual else update
        return Points(own.x + push / count, h)

    def messages(self, i: Points, j: Points) -> Tensor:
        """m_ij, [episodes, i, j, HIDDEN]."""
        read_i, read_j = (n.h if self.equivariant else torch.cat([n.h, n.x], -1) for n in (i, j))
        # A linear map of a concatenation is a sum of maps of its parts, two of them per node.
        w_i, w_j, w_distance = self.pair.weight.split(read_i.shape[-1], dim=1)
        ends = F.linear(read_i, w_i, self.pair.bias)[:, :, None] + F.linear(read_j, w_j)[:, None]
        lengths = i.x.square().sum(-1)[:, :, None] + j.x.square().sum(-1)[:, None]
        distances = torch.baddbmm(lengths, i.x, j.x.mT, alpha=-2)
        first = torch.addmm(ends.flatten(0, 2), distances.view(-1, 1), w_distance.T)
        return self.phi_m(first).view_as(ends)

    def push(self, i: Points, j: Points, m: Tensor) -> Tensor:
        """Σ_j (x_i − x_j) φ_x(m_ij), [episodes, i, coordinates]."""
        weights = self.phi_x(m).squeeze(-1)
        return i.x * weights.sum(-1, keepdim=True) - weights @ j.x


class EGNN(nn.Module):
    def __init__(self, coordinates: int, properties: int, **options: bool) -> None:
        """Two layers. `options` are those of `EGNNLayer`."""
        super().__init__()
        self.layers = nn.ModuleList(
            EGNNLayer(coordinates, properties, last=last, **options) for last in (False, True)
        )

    def forward(self, x: Tensor, h: Tensor, supports: int) -> Tensor:
        """The final x. Of each episode's nodes, the first `supports` are its supports."""
        size = max(1, CACHED_PAIRS // (supports * (x.shape[1] - supports)))
        chunks = zip(x.split(size), h.split(size), strict=True)
        return torch.cat([self._move(x, h, supports) for x, h in chunks])

    def _move(self, x: Tensor, h: Tensor, supports: int) -> Tensor:
        support = Points(x[:, :supports], h[:, :supports])
        query = Points(x[:, supports:], h[:, supports:])
        for layer in self.layers:
            support, query = layer(support, query), layer(query, support)
        return torch.cat([support.x, query.x], dim=1)
