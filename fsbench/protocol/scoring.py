"""From a method's scores to accuracies. Methods never compute their own."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fsbench.protocol.episodes import Episodes, LabelledEpisodes
from fsbench.protocol.randomness import stream

Predict = Callable[[Episodes], Tensor]
EPISODES_PER_BATCH = 250
SCORES_PER_BATCH = 2**20  # counted for supports too, so large episodes come fewer at a time


class BadScores(Exception):
    """A method returned something that cannot be scored."""


class NonFiniteScores(BadScores):
    """As after a training, or an inner loop, that diverged."""


@dataclass(frozen=True)
class Outcome:
    scores: np.ndarray  # [episodes, queries, way]
    predicted: np.ndarray  # [episodes, queries], each from 0 to way - 1
    confusion: np.ndarray  # [episodes, true class, predicted class]

    @property
    def class_correct(self) -> np.ndarray:
        return self.confusion.diagonal(axis1=1, axis2=2)

    @property
    def class_total(self) -> np.ndarray:
        return self.confusion.sum(2)

    @property
    def accuracy(self) -> np.ndarray:
        return self.class_correct.sum(1) / self.class_total.sum(1)

    @property
    def macro_f1(self) -> np.ndarray:
        """A class that has no query and is never predicted has no F1, and is left out."""
        mentions = self.confusion.sum(1) + self.class_total
        return (2 * self.class_correct / mentions.clip(min=1)).sum(1) / (mentions > 0).sum(1)


def batch_size(way: int, examples: int) -> int:
    """How many episodes of so many examples a method gets at a time."""
    return min(max(SCORES_PER_BATCH // (way * examples), 1), EPISODES_PER_BATCH)


def _batch_size_of(episodes: Episodes) -> int:
    _, way, shot = episodes.support.shape
    return batch_size(way, way * shot + episodes.query.shape[1])


def collect_scores(predict: Predict, episodes: Episodes) -> Tensor:
    """[episodes, queries, way], on the CPU."""
    batches = []
    for batch in episodes.split(_batch_size_of(episodes)):
        with torch.no_grad():
            # A copy, since the method may write its next scores into the same tensor.
            scores = torch.as_tensor(predict(batch)).detach().to("cpu", copy=True)
        expected = [*batch.query.shape, batch.support.shape[1]]
        if list(scores.shape) != expected:
            raise BadScores(
                f"predict returned the shape {list(scores.shape)}, "
                f"where [episodes, queries, way] is {expected}"
            )
        if not scores.isfinite().all():
            raise NonFiniteScores("predict returned scores that are NaN or infinite")
        batches.append(scores)
    return torch.cat(batches)


def score(predict: Predict, labelled: LabelledEpisodes) -> Outcome:
    """It holds every score, so give it one batch."""
    scores = collect_scores(predict, labelled.episodes).double().numpy()
    count, queries, way = scores.shape
    # Ties are broken by lot, and the lots belong to the episode, so all methods draw the same.
    seeds = labelled.episodes.seeds.tolist()
    lots = np.stack([stream(seed, "ties").random((queries, way)) for seed in seeds])
    predicted = np.where(scores == scores.max(2, keepdims=True), lots, -1).argmax(2)
    confusion = np.zeros((count, way, way), np.int64)
    np.add.at(confusion, (np.arange(count)[:, None], labelled.answers.cpu().numpy(), predicted), 1)
    return Outcome(scores, predicted, confusion)


def mean_accuracy(predict: Predict, labelled: LabelledEpisodes) -> float:
    size = _batch_size_of(labelled.episodes)
    batches = (labelled[start : start + size] for start in range(0, len(labelled.episodes), size))
    return float(np.concatenate([score(predict, batch).accuracy for batch in batches]).mean())
