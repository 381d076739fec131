"""Episodes, and drawing them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import torch
from torch import Tensor

from fsbench.hashing import ArrayFile, digest
from fsbench.uploads import uploaded

BYTES_IN_MEMORY = 2**24  # of each array that waits to be hashed; the rest waits on disk


@dataclass(frozen=True)
class Episodes:
    """A batch of episodes, as a method sees it: ids of examples, and no query's label."""

    support: Tensor  # [episodes, way, shot]; row c holds the examples of the episode's class c
    query: Tensor  # [episodes, queries], shuffled
    seeds: Tensor  # [episodes], for methods that draw at test time

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, selection: slice) -> "Episodes":
        return Episodes(self.support[selection], self.query[selection], self.seeds[selection])

    def split(self, size: int) -> list["Episodes"]:
        return [self[start : start + size] for start in range(0, len(self), size)]

    def clone(self) -> "Episodes":
        return Episodes(self.support.clone(), self.query.clone(), self.seeds.clone())

    def to(self, device: torch.device) -> "Episodes":
        support, query = uploaded([self.support, self.query], device)
        return Episodes(support, query, self.seeds)

    @property
    def examples(self) -> Tensor:
        """[episodes, way * shot + queries]: the supports class by class, then the queries."""
        return torch.cat([self.support.flatten(1), self.query], dim=1)

    def separate(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Rows for `examples`, as [episodes, way, shot, ...] and [episodes, queries, ...]."""
        _, way, shot = self.support.shape
        return rows[:, : way * shot].unflatten(1, (way, shot)), rows[:, way * shot :]


@dataclass(frozen=True)
class LabelledEpisodes:
    episodes: Episodes
    classes: Tensor  # [episodes, way]
    answers: Tensor  # [episodes, queries], each from 0 to way - 1

    def to(self, device: torch.device) -> "LabelledEpisodes":
        parts = self.episodes.support, self.episodes.query, self.classes, self.answers
        support, query, classes, answers = uploaded(parts, device)
        return LabelledEpisodes(Episodes(support, query, self.episodes.seeds), classes, answers)

    def __getitem__(self, selection: slice) -> "LabelledEpisodes":
        return LabelledEpisodes(
            self.episodes[selection], self.classes[selection], self.answers[selection]
        )

    @property
    def hash(self) -> str:
        with episodes_hasher() as hasher:
            hasher.add(self)
            return hasher.hash()


class EpisodesHasher:
    """The hash of all the batches that are added, as if they were one."""

    def __init__(self, files: Iterable[IO[bytes]]) -> None:
        self._arrays = [*map(ArrayFile, files)]

    def add(self, batch: LabelledEpisodes) -> None:
        parts = batch.episodes.support, batch.episodes.query, batch.episodes.seeds, batch.answers
        for array, part in zip(self._arrays, parts, strict=True):
            array.append(part.cpu().numpy())

    def hash(self) -> str:
        return digest(*self._arrays)


@contextmanager
def episodes_hasher() -> Iterator[EpisodesHasher]:
    with ExitStack() as stack:
        yield EpisodesHasher(
            stack.enter_context(SpooledTemporaryFile(BYTES_IN_MEMORY)) for _ in range(4)
        )


def draw_episodes(
    members: Mapping[int, np.ndarray],
    rng: np.random.Generator,
    *,
    count: int,
    way: int,
    shot: int,
    query: int,
    chances: np.ndarray | None = None,
) -> LabelledEpisodes:
    """Draw from the classes in `members`, uniformly or with one of `chances` for each."""
    labels = np.array(list(members))
    classes = np.empty((count, way), np.int64)
    examples = np.empty((count, way, shot + query), np.int64)
    order = np.empty((count, way * query), np.int64)
    seeds = np.empty(count, np.int64)
    # One episode after another, so that asking for more leaves the first ones as they were.
    for episode in range(count):
        classes[episode] = rng.permutation(rng.choice(labels, way, replace=False, p=chances))
        for row, label in enumerate(classes[episode].tolist()):
            examples[episode, row] = rng.choice(members[label], shot + query, replace=False)
        order[episode] = rng.permutation(way * query)
        seeds[episode] = rng.integers(2**62)
    queries = np.take_along_axis(examples[:, :, shot:].reshape(order.shape), order, axis=1)
    episodes = Episodes(*map(torch.from_numpy, (examples[:, :, :shot].copy(), queries, seeds)))
    return LabelledEpisodes(episodes, torch.from_numpy(classes), torch.from_numpy(order // query))
