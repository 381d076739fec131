"""Classifying by a normalised kernel, which needs no training."""

from typing import Literal

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from fsbench.protocol.episodes import Episodes
from fsbench.protocol.randomness import stream

KernelClassifier = Literal["nearest", "svm"]
# Above the rounding error of a cosine, and below the gaps between cosines of different graphs.
TIE_BREAK = 1e-13


class CosineKernel:
    """k(G, G′) = φ(G)·φ(G′) / (‖φ(G)‖ ‖φ(G′)‖), for vectors that are not zero.

    It works in float64, since large sparse graphs have nearly parallel graphlet counts.
    """

    def __init__(self, features: sparse.sparray | np.ndarray) -> None:
        rows = sparse.csr_array(features, dtype=np.float64)
        self.rows = sparse.diags_array(rows.power(2).sum(1) ** -0.5) @ rows

    def scores(self, episodes: Episodes, classifier: KernelClassifier) -> Tensor:
        """[episodes, queries, way]."""
        _, way, shot = episodes.support.shape
        scores = []
        for ids, seed in zip(episodes.examples.tolist(), episodes.seeds.tolist(), strict=True):
            rows = self.rows[ids]
            among_supports, to_supports = np.split(
                (rows @ rows[: way * shot].T).toarray(), [way * shot]
            )
            if classifier == "svm":
                scores.append(_support_vector_scores(among_supports, to_supports, way))
            else:
                # Equally near supports draw lots, so a class with more of them wins more often.
                lots = TIE_BREAK * stream(seed, "nearest support").random(way * shot)
                scores.append((to_supports + lots).reshape(-1, way, shot).max(2))
        return torch.from_numpy(np.stack(scores))


def _support_vector_scores(among: np.ndarray, to_supports: np.ndarray, way: int) -> np.ndarray:
    from sklearn.svm import SVC  # slow to load, and not the default

    machine = SVC(C=1, kernel="precomputed").fit(among, np.arange(way).repeat(len(among) // way))
    margins = machine.decision_function(to_supports)
    return np.stack([-margins, margins], axis=1) if way == 2 else margins
