"""One dataset, setting and seed: everything that is the same for every method."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch

from fsbench.data.dataset import Dataset
from fsbench.protocol.availability import available_examples
from fsbench.protocol.curves import Curves
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import Predict, batch_size, mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.protocol.splits import draw_split, large_enough, usable
from fsbench.protocol.training import Training

VALIDATION_EPISODES, TRIAL_EPISODES = 50, 200
Drawer = Callable[..., LabelledEpisodes]  # gives the next `count` episodes of one stream


class Problem:
    def __init__(self, dataset: Dataset, setting: Setting, seed: int) -> None:
        self.dataset, self.setting, self.seed = dataset, setting, seed
        self.split = draw_split(dataset, setting, seed)
        self.available = available_examples(dataset, self.split, setting, seed)
        self.pool = (
            np.arange(len(dataset.inputs))
            if dataset.task == "node"
            else np.flatnonzero(np.isin(dataset.labels, self.split.train))
        )

    @cached_property
    def validation_episodes(self) -> LabelledEpisodes | None:
        return self._of_validation_classes("validation", VALIDATION_EPISODES)

    @cached_property
    def trial_episodes(self) -> LabelledEpisodes | None:
        """What a trial is scored on. Those that chose its weights would flatter it."""
        return self._of_validation_classes("trial", TRIAL_EPISODES)

    @cached_property
    def test_episodes(self) -> LabelledEpisodes:
        return self._test_drawer(self.setting)(count=self.setting.episodes)

    def test_batches(self, setting: Setting) -> Iterator[LabelledEpisodes]:
        """The episodes that a method meets if it is trained at that setting too."""
        draw = self._test_drawer(setting)
        size = batch_size(setting.way, setting.way * setting.per_class)
        for start in range(0, setting.episodes, size):
            yield draw(count=min(size, setting.episodes - start))

    def training(
        self,
        predict: Predict | None,
        train_query: int | None,
        device: torch.device,
        curves: Curves | None = None,
    ) -> Training:
        """What a method is given. It holds no reference to the dataset's labels.

        Without `predict`, it cannot validate.
        """
        validate = None
        if predict and self.validation_episodes:
            validate = partial(mean_accuracy, predict, self.validation_episodes)
        rng = stream(self.seed, "training episodes")
        return Training(
            self.available, self.pool, self.setting, train_query, rng, device, validate, curves
        )

    def _of_validation_classes(self, purpose: str, count: int) -> LabelledEpisodes | None:
        classes = large_enough(self.dataset, self.split.validation, self.setting)
        if len(classes) < 2:
            return None
        way = min(self.setting.way, len(classes))
        return self._drawer(purpose, classes, replace(self.setting, way=way))(count=count)

    def _test_drawer(self, setting: Setting) -> Drawer:
        return self._drawer("test", usable(self.dataset, self.split.test, setting, "test"), setting)

    def _drawer(self, purpose: str, classes: list[int], setting: Setting) -> Drawer:
        way, shot, query = setting.way, setting.shot, setting.query
        members = {label: self.dataset.members[label] for label in classes}
        rng = stream(self.seed, purpose, way, shot, query)
        return partial(draw_episodes, members, rng, way=way, shot=shot, query=query)
