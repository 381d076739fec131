"""One dataset, setting and seed: everything that is the same for every method."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import torch

from fsbench.data.dataset import Dataset
from fsbench.protocol.availability import available_examples
from fsbench.protocol.curves import Curves
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import Predict, mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.protocol.splits import draw_split, large_enough, usable
from fsbench.protocol.training import Training

VALIDATION_EPISODES = 50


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
        classes = large_enough(self.dataset, self.split.validation, self.setting)
        if len(classes) < 2:
            return None
        way = min(self.setting.way, len(classes))
        setting = replace(self.setting, way=way, episodes=VALIDATION_EPISODES)
        return self._draw("validation", classes, setting)

    @cached_property
    def test_episodes(self) -> LabelledEpisodes:
        return self.test_episodes_at(self.setting)

    def test_episodes_at(self, setting: Setting) -> LabelledEpisodes:
        """Those that a method meets if it is trained at that setting too."""
        return self._draw("test", usable(self.dataset, self.split.test, setting, "test"), setting)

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

    def _draw(self, purpose: str, classes: list[int], setting: Setting) -> LabelledEpisodes:
        way, shot, query = setting.way, setting.shot, setting.query
        members = {label: self.dataset.members[label] for label in classes}
        rng = stream(self.seed, purpose, way, shot, query)
        return draw_episodes(members, rng, count=setting.episodes, way=way, shot=shot, query=query)
