"""Graphs whose nodes are embeddings, joined by their similarity and by shared classes."""

from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

Adjacency = Literal["threshold", "gcn"]
NO_CLASS = -1


class Joining(NamedTuple):
    form: Adjacency
    threshold: float


def similarity_graph(
    z: Tensor, classes: Tensor | None, joining: Joining, copies: Tensor | None = None
) -> Tensor:
    """Â, [rows, rows], from A = cosine(z) + S, where S joins rows of the same class.

    "threshold" drops the entries up to the threshold and takes each row's softmax. "gcn" clamps
    them at 0, adds I and normalises symmetrically. Row i stands for copies[i] equal nodes.
    """
    unit = F.normalize(z, dim=1)
    a = unit @ unit.T
    if classes is not None:
        a = a + ((classes[:, None] == classes) & (classes != NO_CLASS))
    if copies is None:
        copies = a.new_ones(len(a))
    if joining.form == "threshold":
        # A zero vector would lose its own entry too, and leave nothing to take the softmax of.
        dropped = (a <= joining.threshold).fill_diagonal_(False)
        return (a + copies.log()).masked_fill_(dropped, -torch.inf).softmax(1)
    a = a.relu() * copies + torch.eye(len(a), device=a.device)
    scale = a.sum(1).rsqrt()
    return scale[:, None] * a * scale


class Merged(NamedTuple):
    kept: Tensor  # [distinct]: one row of each kind
    copies: Tensor  # [distinct]: how many rows it stands for
    places: Tensor  # [rows]: each row's place in `kept`


def merge_equal(forms: Tensor, classes: Tensor) -> Merged:
    """Rows of one form and class send and receive the same messages, so one can stand for all."""
    kinds = (classes - NO_CLASS) * (forms.max() + 1) + forms
    _, places, copies = kinds.unique(return_inverse=True, return_counts=True)
    return Merged(places.argsort(stable=True)[copies.cumsum(0) - copies], copies, places)
