"""Labelling examples from a few labelled ones, whose classes may differ in size."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from fsbench.protocol.episodes import Episodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import Predict, collect_scores


def class_probabilities(
    predict: Predict, support: Sequence[np.ndarray], examples: np.ndarray, queries: int, seed: int
) -> np.ndarray:
    """[examples, classes]: the softmax of the scores, averaged over episodes.

    Episodes are rectangular, so each takes as many of a class as the smallest has, until every
    example has served. Each has at most `queries` queries, shuffled, as a transductive method
    had in training. The order of the ids plays no part.
    """
    rng = stream(seed, "classifying")
    shot = min(map(len, support))
    rounds = math.ceil(max(map(len, support)) / shot)
    # np.resize goes round to the start, so that the last part is as large as the others.
    supports = np.stack(
        [np.resize(rng.permutation(np.sort(members)), (rounds, shot)) for members in support], 1
    )
    distinct, places = np.unique(examples, return_inverse=True)
    order, size = rng.permutation(len(distinct)), min(queries, len(distinct))
    query = torch.from_numpy(np.resize(distinct[order], (math.ceil(len(order) / size), size)))

    total = np.zeros((len(distinct), len(support)))
    for members in torch.from_numpy(supports):
        seeds = torch.from_numpy(rng.integers(2**62, size=len(query)))
        scores = collect_scores(predict, Episodes(members.repeat(len(query), 1, 1), query, seeds))
        total[order] += scores.double().softmax(2).flatten(0, 1)[: len(order)].numpy()
    return total[places] / rounds
