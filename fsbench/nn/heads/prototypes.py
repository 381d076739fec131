"""Classifying by the distance to each class's mean."""

from torch import Tensor


def squared_distances(left: Tensor, right: Tensor) -> Tensor:
    """[..., m, width] and [..., n, width] to [..., m, n]."""
    return (left.unsqueeze(-2) - right.unsqueeze(-3)).square().sum(-1)


def prototype_scores(support: Tensor, query: Tensor) -> Tensor:
    """The prototype rule: −‖z_q − p_c‖², where p_c is the mean support embedding of class c.

    [..., way, shot, width] and [..., queries, width] to [..., queries, way].
    """
    return -squared_distances(query, support.mean(-2))
