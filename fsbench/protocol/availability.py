"""Restricting the classes and labels that a method may train on."""

import numpy as np

from fsbench.data.dataset import Dataset, Split
from fsbench.protocol.randomness import stream
from fsbench.protocol.setting import Setting


def available_examples(
    dataset: Dataset, split: Split, setting: Setting, seed: int
) -> list[np.ndarray]:
    """The labelled examples of each available training class.

    Each choice is the start of an order that ignores the percentages, so smaller availabilities
    are subsets of larger ones.
    """
    classes = stream(seed, "available classes").permutation(split.train).tolist()
    # Classes too small for an episode come last, so that the floor of `way` always gives one.
    classes.sort(key=lambda label: len(dataset.members[label]) < setting.per_class)
    available = []
    for label in sorted(_first(classes, setting.class_percent, floor=setting.way)):
        examples = stream(seed, "available labels", label).permutation(dataset.members[label])
        available.append(
            np.sort(_first(examples.tolist(), setting.label_percent, setting.per_class))
        )
    return available


def _first(items: list[int], percent: float, floor: int) -> list[int]:
    return items[: max(floor, round(len(items) * percent / 100))]
