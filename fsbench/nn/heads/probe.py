"""Multinomial logistic regression on each episode's supports, for many episodes at once."""

import torch
import torch.nn.functional as F
from scipy.linalg import helmert
from torch import Tensor

HESSIAN_FLOATS = 2**21  # bounds the episodes that are solved together
MOST_ITERATIONS = 100
TOLERANCE = 1e-10  # on the gain that a Newton step promises, as a share of the objective


def probe_scores(support: Tensor, query: Tensor, c: float = 1.0) -> Tensor:
    """The queries' logits under the minimiser of ½‖W‖² + c Σ_i CE_i, with a free intercept.

    [episodes, way, shot, width] and [episodes, queries, width] to [episodes, queries, way].
    No gradient passes through it.
    """
    _, way, shot, width = support.shape
    unknowns = (min(width, way * shot) + 1) * way
    size = max(1, HESSIAN_FLOATS // unknowns**2)
    chunks = zip(support.detach().split(size), query.detach().split(size), strict=True)
    return torch.cat([_probe(s.double(), q.double(), c) for s, q in chunks]).to(query.dtype)


def _probe(support: Tensor, query: Tensor, c: float) -> Tensor:
    _, way, shot, width = support.shape
    # The intercept absorbs a shift, and centred inputs are better conditioned.
    centre = support.mean((1, 2))[:, None]
    support, query = support.flatten(1, 2) - centre, query - centre
    if width > way * shot:
        # The penalty keeps W within the span of the supports.
        basis = torch.linalg.qr(support.mT).Q
        support, query = support @ basis, query @ basis
    support, query = (F.pad(x, (0, 1), value=1.0) for x in (support, query))
    # Softmax ignores what all logits share. Without that direction, the minimum is unique.
    contrasts = support.new_tensor(helmert(way))  # [way - 1, way], orthonormal rows that sum to 0
    targets = torch.eye(way).to(support).repeat_interleave(shot, dim=0)
    return query @ _newton(support, targets, contrasts, c) @ contrasts


def _newton(x: Tensor, targets: Tensor, contrasts: Tensor, c: float) -> Tensor:
    """The best V, [episodes, inputs, way - 1], for the logits x V contrasts."""
    episodes, _, inputs = x.shape
    outputs = len(contrasts)
    penalised = F.pad(x.new_ones(inputs - 1, outputs), (0, 0, 0, 1))  # all but the intercept
    input_pairs = (x[..., None] * x[..., None, :]).flatten(2).mT  # [episodes, inputs², supports]
    contrast_pairs = (contrasts[:, None] * contrasts).flatten(0, 1).T  # [way, outputs²]
    lengths = 2 * 0.5 ** torch.arange(12).to(x)

    def objective(v: Tensor) -> Tensor:
        log_p = (x @ v @ contrasts).log_softmax(-1)
        return (penalised * v.square() / 2).sum((-2, -1)) - c * (targets * log_p).sum((-2, -1))

    v = x.new_zeros(episodes, inputs, outputs)
    for _ in range(MOST_ITERATIONS):
        p = (x @ v @ contrasts).softmax(-1)
        gradient = (penalised * v + c * x.mT @ (p - targets) @ contrasts.T).flatten(1)
        mean = p @ contrasts.T
        curvature = p @ contrast_pairs - (mean[..., None] * mean[..., None, :]).flatten(2)
        blocks = (input_pairs @ (c * curvature)).view(episodes, inputs, inputs, outputs, outputs)
        hessian = blocks.transpose(2, 3).reshape(episodes, inputs * outputs, -1)
        # The small addend keeps the intercept's block positive where the softmax has saturated.
        hessian.diagonal(dim1=1, dim2=2).add_(penalised.flatten() + 1e-12 * c)
        step = torch.cholesky_solve(gradient[..., None], torch.linalg.cholesky_ex(hessian).L)
        candidates = v - lengths[:, None, None, None] * step.view_as(v)
        lowest, best = objective(candidates).min(0)
        v = candidates[best, torch.arange(episodes, device=x.device)]
        if ((gradient * step[..., 0]).sum(1) <= TOLERANCE * lowest).all():
            break
    return v
