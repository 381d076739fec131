"""Losses for training."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fsbench.protocol.episodes import LabelledEpisodes
from fsbench.protocol.scoring import Predict
from fsbench.uploads import uploaded


def cross_entropy(scores: Tensor, answers: Tensor) -> Tensor:
    """The mean over all queries. [..., queries, way] and [..., queries] to a scalar."""
    [answers] = uploaded([answers], scores.device)
    return F.cross_entropy(scores.flatten(0, -2), answers.flatten())


def query_loss(predict: Predict, batch: LabelledEpisodes) -> Tensor:
    """The cross-entropy of a method's scores for some training episodes."""
    return cross_entropy(predict(batch.episodes), batch.answers)


def contrastive_loss(u: Tensor, labels: Tensor, temperature: float) -> Tensor:
    """The mean over rows i, and then over the other rows j of i's class, of −log p(j | i).

    p(· | i) is the softmax of u_i·u_k / temperature over k ≠ i (Khosla et al., NeurIPS 2020).
    Every label must occur at least twice.
    """
    own = torch.eye(len(u), dtype=torch.bool, device=u.device)
    log_p = (u @ u.T / temperature).masked_fill(own, -torch.inf).log_softmax(1)
    positive = (labels[:, None] == labels) & ~own
    return -(log_p.where(positive, 0).sum(1) / positive.sum(1)).mean()
