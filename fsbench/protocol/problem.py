"""One dataset, setting and seed: everything that is the same for every method."""

import copy
from functools import cached_property, partial

import numpy as np
import torch

from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph
from fsbench.protocol.availability import available_examples
from fsbench.protocol.conditions import drawn_tests
from fsbench.protocol.curves import Curves
from fsbench.protocol.episodes import LabelledEpisodes, draw_episodes
from fsbench.protocol.inductive import without_classes
from fsbench.protocol.randomness import stream
from fsbench.protocol.scoring import Predict, mean_accuracy
from fsbench.protocol.setting import AS_IN_TRAINING, Setting
from fsbench.protocol.splits import draw_split, large_enough
from fsbench.protocol.training import Training

VALIDATION_EPISODES, TRIAL_EPISODES = 50, 200


class Problem:
    def __init__(self, dataset: Dataset, setting: Setting, seed: int) -> None:
        self.dataset, self.setting, self.seed = dataset, setting, seed
        self.split = draw_split(dataset, setting, seed)
        # What training and validation see, and whose positions their ids are.
        self.seen = without_classes(dataset, self.split.test) if setting.inductive else dataset
        self.inputs = self.seen.inputs
        self.available = available_examples(self.seen, self.split, setting, seed)
        self.pool = (
            np.arange(len(self.inputs))
            if dataset.task == "node"
            else np.flatnonzero(np.isin(dataset.labels, self.split.train))
        )

    def with_stand_ins(self, graph: Graph) -> "Problem":
        """To build a model on that graph. Arbitrary nodes stand in for the training examples."""
        other, sizes = copy.copy(self), [len(group) for group in self.available]
        nodes = np.resize(stream(self.seed, "stand-ins").permutation(len(graph)), sum(sizes))
        other.inputs, other.pool = graph, np.arange(len(graph))
        other.available = np.split(nodes, np.cumsum(sizes)[:-1])
        return other

    @cached_property
    def validation_episodes(self) -> LabelledEpisodes | None:
        return self._of_validation_classes("validation", VALIDATION_EPISODES)

    @cached_property
    def trial_episodes(self) -> LabelledEpisodes | None:
        """What a trial is scored on. Those that chose its weights would flatter it."""
        return self._of_validation_classes("trial", TRIAL_EPISODES)

    @cached_property
    def test_episodes(self) -> LabelledEpisodes:
        count = self.setting.episodes
        return next(drawn_tests(self.dataset, self.setting, AS_IN_TRAINING, self.seed, count))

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
        classes = large_enough(self.seen, self.split.validation, self.setting)
        if len(classes) < 2:
            return None
        members = {label: self.seen.members[label] for label in classes}
        way, shot, query = (
            min(self.setting.way, len(classes)),
            self.setting.shot,
            self.setting.query,
        )
        rng = stream(self.seed, purpose, way, shot, query)
        return draw_episodes(members, rng, count=count, way=way, shot=shot, query=query)
