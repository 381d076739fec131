"""Which classes a run trains, validates and tests on, and whether they suffice."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from fsbench.data.dataset import UNLABELLED, Dataset, Split
from fsbench.errors import Infeasible, UserError
from fsbench.protocol.randomness import stream
from fsbench.protocol.setting import Setting

ONE_HELD_OUT = "`holdout = 1` gives no validation episode, which needs two classes."
# By dataset and split. Each hashes the whole dataset, and every row of a suite asks for it.
_fingerprints: WeakKeyDictionary[Dataset, dict[int, str]] = WeakKeyDictionary()


def draw_split(dataset: Dataset, setting: Setting, seed: int) -> Split:
    """The dataset's split with its held-out classes drawn. Raises if it cannot be trained on."""
    fixed = numbered_split(dataset.split, setting.split)
    shuffled = stream(seed, "split").permutation(fixed.train)
    held_out = fixed.holdout + setting.holdout
    split = Split.of(shuffled[held_out:], [*fixed.validation, *shuffled[:held_out]], fixed.test)
    usable(dataset, split.train, setting, "training")
    return split


@cache
def numbered_split(own: Split, number: int) -> Split:
    """Split 0 is the dataset's own. Each further one has its sizes, and new test classes."""
    classes, tests = sorted([*own.train, *own.validation, *own.test]), len(own.test)
    if number >= (possible := math.comb(len(classes), tests)):
        raise UserError(
            f"Its {len(classes)} classes give only {possible} different sets of {tests} test "
            f"classes. Set `splits` to at most {possible}."
        )
    split, seen, rng = own, {own.test}, stream(0, "class splits")
    while len(seen) <= number:
        test, validation, train = np.split(
            rng.permutation(classes), [tests, tests + len(own.validation)]
        )
        split = Split.of(train, validation, test, own.holdout)
        seen.add(split.test)
    return split


def has_one_held_out(dataset: Dataset, holdout: int) -> bool:
    """Whether that is its only validation class."""
    return holdout == 1 and not (dataset.split.validation or dataset.split.holdout)


def usable(dataset: Dataset, classes: Sequence[int], setting: Setting, role: str) -> list[int]:
    """Those that are large enough. Raises if they are too few for an episode."""
    needs = f"{setting.way}-way needs {setting.way} {role} classes"
    if len(classes) < setting.way:
        raise Infeasible(f"{needs}, and there are {len(classes)}")
    if len(large := large_enough(dataset, classes, setting)) < setting.way:
        raise Infeasible(
            f"{needs} of at least {setting.per_class} examples "
            f"({setting.shot} shot + {setting.query} query), and there are {len(large)}"
        )
    return large


def large_enough(dataset: Dataset, classes: Iterable[int], setting: Setting) -> list[int]:
    """The classes that can appear in episodes."""
    return [label for label in classes if len(dataset.members.get(label, ())) >= setting.per_class]


def largest_way(dataset: Dataset, per_class: int, splits: int) -> int:
    """How many test classes have so many examples, in the split that has fewest. At least 2."""
    tests = (numbered_split(dataset.split, number).test for number in range(splits))
    counts = (sum(len(dataset.members.get(c, ())) >= per_class for c in test) for test in tests)
    return max(min(counts), 2)


def fingerprint_without_test(dataset: Dataset, number: int) -> str:
    """Of all that tuning on that split may depend on, which is no test class's label."""
    known = _fingerprints.setdefault(dataset, {})
    if number not in known:
        split = numbered_split(dataset.split, number)
        labels = np.where(np.isin(dataset.labels, split.test), UNLABELLED, dataset.labels)
        known[number] = replace(dataset, labels=labels, split=split).fingerprint
    return known[number]
