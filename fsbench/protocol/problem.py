"""One dataset, setting and seed: everything that is the same for every method."""

from functools import cached_property, partial

import numpy as np
import torch

from fsbench.data.dataset import Dataset
from fsbench.protocol.availability import available_examples
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import Predict, mean_accuracy
from fsbench.protocol.setting import Setting
from fsbench.protocol.splits import draw_split, large_enough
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
        return self._draw("validation", classes, VALIDATION_EPISODES) if len(classes) > 1 else None

    @cached_property
    def test_episodes(self) -> LabelledEpisodes:
        classes = large_enough(self.dataset, self.split.test, self.setting)
        return self._draw("test", classes, self.setting.episodes)

    def training(self, predict: Predict, train_query: int | None, device: torch.device) -> Training:
        """What a method is given. It holds no reference to the dataset's labels."""
        validation = self.validation_episodes
        validate = partial(mean_accuracy, predict, validation) if validation else None
        rng = stream(self.seed, "training episodes")
        return Training(self.available, self.pool, self.setting, train_query, rng, device, validate)

    def _draw(self, purpose: str, classes: list[int], count: int) -> LabelledEpisodes:
        way, shot, query = (
            min(self.setting.way, len(classes)),
            self.setting.shot,
            self.setting.query,
        )
        members = {label: self.dataset.members[label] for label in classes}
        rng = stream(self.seed, purpose, way, shot, query)
        return draw_episodes(members, rng, count=count, way=way, shot=shot, query=query)
