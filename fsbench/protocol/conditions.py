"""Test episodes, under any condition. They depend on no method, so comparisons are paired.

A condition changes the plain episodes of its way and shot, so its levels are paired too.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import torch

from fsbench.data.dataset import Dataset
from fsbench.errors import Infeasible
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import batch_size
from fsbench.protocol.setting import Condition, Setting, noisy_supports
from fsbench.protocol.splits import numbered_split, usable

Members = Mapping[int, np.ndarray]
SHARES_AT_ONCE = 1, 100, 10_000, 100_000  # in successive attempts to fit an episode's classes


def drawn_tests(
    dataset: Dataset, trained: Setting, condition: Condition, seed: int, size: int | None = None
) -> Iterator[LabelledEpisodes]:
    """In batches of `size`, or of as many as a method gets at a time."""
    setting = condition.applied_to(trained)
    way, shot, query = setting.way, setting.shot, setting.query
    members, rng = _members(dataset, setting), stream(seed, "test", way, shot, query)
    size = size or batch_size(way, way * setting.per_class)
    for start in range(0, setting.episodes, size):
        count = min(size, setting.episodes - start)
        batch = draw_episodes(members, rng, count=count, way=way, shot=shot, query=query)
        if condition.query_imbalance:
            batch = with_imbalance(batch, members, condition.query_imbalance)
        if condition.support_noise:
            batch = with_noise(batch, noisy_supports(shot, condition.support_noise))
        yield batch


def check_testable(dataset: Dataset, trained: Setting, condition: Condition, seed: int) -> None:
    """Raises Infeasible, with the reason, if those episodes cannot be drawn."""
    setting, noise = condition.applied_to(trained), condition.support_noise
    smallest = min(map(len, _members(dataset, setting).values()))
    if noise and not noisy_supports(setting.shot, noise):
        raise Infeasible(
            f"{noise:g}% noise rounds to none of a class's supports at {setting.shot}-shot"
        )
    if condition.query_imbalance and smallest < setting.shot + setting.way * setting.query:
        deque(drawn_tests(dataset, trained, condition, seed), maxlen=0)


def _members(dataset: Dataset, setting: Setting) -> Members:
    classes = usable(dataset, numbered_split(dataset.split, setting.split).test, setting, "test")
    return {label: dataset.members[label] for label in classes}


def with_noise(batch: LabelledEpisodes, count: int) -> LabelledEpisodes:
    """`count` supports of each class trade places with others'. A larger count only adds trades."""
    support = batch.episodes.support.numpy().copy()
    _, way, shot = support.shape
    for rows, seed in zip(support, batch.episodes.seeds.tolist(), strict=True):
        rng = stream(seed, "support noise")
        # Drawn, so that a support's position does not tell whether it is wrong.
        places = rng.permuted(np.tile(np.arange(shot), (way, 1)), axis=1)
        for trade in range(count):
            circle = rng.permutation(way)  # each class passes one support on to the next
            traded = circle, places[circle, trade]
            rows[traded] = np.roll(rows[traded], 1)
    return replace(batch, episodes=replace(batch.episodes, support=torch.from_numpy(support)))


def with_imbalance(batch: LabelledEpisodes, members: Members, alpha: float) -> LabelledEpisodes:
    """As many queries, in shares drawn from Dirichlet(α), as by Veilleux et al., NeurIPS 2021."""
    episodes = batch.episodes
    queries, answers = episodes.query.numpy().copy(), batch.answers.numpy().copy()
    for index, seed in enumerate(episodes.seeds.tolist()):
        rng, candidates = stream(seed, "query imbalance"), []
        for row, label in enumerate(batch.classes[index].tolist()):
            own = queries[index, answers[index] == row]  # these come first
            others = np.setdiff1d(members[label], [*episodes.support[index, row].tolist(), *own])
            candidates.append(np.concatenate([own, rng.permutation(others)]))
        counts = _query_counts(rng, alpha, queries.shape[1], np.array([*map(len, candidates)]))
        chosen = [examples[:count] for examples, count in zip(candidates, counts, strict=True)]
        order = rng.permutation(queries.shape[1])
        queries[index] = np.concatenate(chosen)[order]
        answers[index] = np.arange(len(counts)).repeat(counts)[order]
    episodes = replace(episodes, query=torch.from_numpy(queries))
    return LabelledEpisodes(episodes, batch.classes, torch.from_numpy(answers))


def _query_counts(
    rng: np.random.Generator, alpha: float, total: int, room: np.ndarray
) -> np.ndarray:
    """Drawn again until every class has room for its count."""
    for draws in SHARES_AT_ONCE:
        exact = total * rng.dirichlet(np.full(len(room), alpha), draws)
        counts = exact.astype(np.int64)
        # What rounding down leaves over goes to the largest remainders.
        ranks = (counts - exact).argsort(axis=1, kind="stable").argsort(axis=1)
        counts += ranks < total - counts.sum(1, keepdims=True)
        if (fits := (counts <= room).all(1)).any():
            return np.asarray(counts[fits.argmax()])
    raise Infeasible(
        f"the test classes are too small for the shares that query_imbalance = {alpha:g} draws"
    )
