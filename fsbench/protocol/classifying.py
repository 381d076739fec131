"""Labelling examples from a few labelled ones, whose classes may differ in size."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from fsbench.protocol.episodes import Episodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import Predict, collect_scores

EXAMPLES_AT_ONCE = 10_000  # in one batch of episodes, which bounds a method's memory


def likeliest_classes(
    predict: Predict,
    support: Sequence[np.ndarray],
    examples: np.ndarray,
    queries: int,
    seed: int,
    ballast: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Each example's class, and that class's softmax, averaged over episodes.

    Episodes are rectangular, so each takes as many of a class as the smallest has, until every
    example has served. Each has at most `queries` queries, shuffled, as a transductive method
    had in training. The order of the ids plays no part.

    Such a method also expects even classes, which real examples seldom have. So if they need
    several episodes, the share `ballast` of each one's queries are its supports again.
    """
    rng = stream(seed, "classifying")
    way, shot = len(support), min(map(len, support))
    rounds = math.ceil(max(map(len, support)) / shot)
    # np.resize goes round to the start, so that the last part is as large as the others.
    supports = np.stack(
        [np.resize(rng.permutation(np.sort(members)), (rounds, shot)) for members in support], 1
    )
    distinct, places = np.unique(examples, return_inverse=True)
    per_class = int(ballast * queries) // way if len(distinct) > queries else 0
    order, size = rng.permutation(len(distinct)), min(queries - way * per_class, len(distinct))
    shuffled = torch.from_numpy(np.resize(distinct[order], (math.ceil(len(order) / size), size)))

    maxima = []
    for query in shuffled.split(max(EXAMPLES_AT_ONCE // (way * (shot + per_class) + size), 1)):
        total = torch.zeros(*query.shape, way, dtype=torch.float64)
        for members in torch.from_numpy(supports):
            seeds = torch.from_numpy(rng.integers(2**62, size=len(query)))
            known = members[:, torch.arange(per_class) % shot].flatten().repeat(len(query), 1)
            episodes = Episodes(
                members.repeat(len(query), 1, 1), torch.cat([query, known], 1), seeds
            )
            total += collect_scores(predict, episodes)[:, :size].double().softmax(2)
        maxima.append(total.flatten(0, 1).max(1))
    back = order.argsort()[places]
    sums, classes = (torch.cat(parts).numpy()[back] for parts in zip(*maxima, strict=True))
    return classes, sums / rounds
