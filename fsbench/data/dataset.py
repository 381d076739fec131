"""A dataset: inputs, labels, and the division of its classes."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from fsbench.data.graphs import Graph, GraphSet
from fsbench.errors import UserError
from fsbench.hashing import digest

Task = Literal["node", "graph"]
UNLABELLED = -1


@dataclass(frozen=True)
class Split:
    """Class ids. `holdout` of the training classes become validation classes, anew per seed."""

    train: tuple[int, ...]
    validation: tuple[int, ...]
    test: tuple[int, ...]
    holdout: int = 0

    @classmethod
    def of(
        cls, train: Iterable[int], validation: Iterable[int], test: Iterable[int], holdout: int = 0
    ) -> "Split":
        first, second, third = (tuple(sorted(map(int, ids))) for ids in (train, validation, test))
        return cls(first, second, third, holdout)


class Counts(NamedTuple):
    examples: int
    edges: int
    features: int
    classes: int

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self._asdict().items())


@dataclass(frozen=True, eq=False)
class Dataset:
    inputs: Graph | GraphSet
    labels: np.ndarray  # [examples], a class id or UNLABELLED
    split: Split
    class_names: tuple[str, ...] = ()  # by class id, if the ids are not the source's own labels
    # [examples], if the files name them. No result depends on them, and so no fingerprint.
    own_ids: np.ndarray | None = None
    texts: Sequence[str] | None = field(default=None, repr=False)  # that its features come from
    # Stands for the inputs in the fingerprint, if their floats may differ between machines.
    inputs_hash: str | None = None
    features_are_text: bool = False  # whether they are a text model's vectors and nothing else

    @property
    def task(self) -> Task:
        return "node" if isinstance(self.inputs, Graph) else "graph"

    @cached_property
    def members(self) -> dict[int, np.ndarray]:
        """Each class's examples, in rising order."""
        order = np.argsort(self.labels, kind="stable")
        classes, starts = np.unique(self.labels[order], return_index=True)
        groups = zip(classes.tolist(), np.split(order, starts[1:]), strict=True)
        return {label: examples for label, examples in groups if label != UNLABELLED}

    @cached_property
    def ids(self) -> np.ndarray:
        """Each example's id, as text: the user's own, or else its position."""
        ids = np.arange(len(self.labels)) if self.own_ids is None else self.own_ids
        return np.array([*map(str, ids)], object)

    @cached_property
    def ids_hash(self) -> str:
        return "" if self.own_ids is None else digest(self.ids.tolist())

    @cached_property
    def _position_of(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.ids)}

    def positions(self, ids: Iterable[object]) -> np.ndarray:
        """Where the examples with these ids stand. The number 7 is the id "7"."""
        names = (unicodedata.normalize("NFC", str(name).strip()) for name in ids)
        try:
            return np.array([self._position_of[name] for name in names], np.int64)
        except KeyError as error:
            raise UserError(
                f"No {self.task} has the id {error}. Use the dataset's `ids`, which run from "
                f"'{self.ids[0]}' to '{self.ids[-1]}'."
            ) from None

    def class_name(self, label: int) -> str:
        return self.class_names[label] if self.class_names else str(label)

    @property
    def notes(self) -> list[str]:
        """What was dropped, merged or supplied, and what goes unused."""
        notes, split = list(self.inputs.notes), self.split
        if unlabelled := (self.labels == UNLABELLED).sum():
            notes.append(f"{self.task.capitalize()}s without a label: {unlabelled:,}.")
        if unused := sorted(self.members.keys() - {*split.train, *split.validation, *split.test}):
            notes.append(f"Classes that the split leaves unused: {self.name_classes(unused)}.")
        return notes

    def name_classes(self, labels: Sequence[int], most: int = 20) -> str:
        more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
        return ", ".join(map(self.class_name, labels[:most])) + more

    @property
    def counts(self) -> Counts:
        inputs = self.inputs
        return Counts(
            len(inputs), inputs.adjacency.nnz // 2, inputs.feature_count, len(self.members)
        )

    @cached_property
    def fingerprint(self) -> str:
        # Run ids hash this, so a field that `Split` gains must not enter it unasked.
        fields = "train", "validation", "test", "holdout"
        split = {name: getattr(self.split, name) for name in fields}
        return digest(
            self.inputs_hash or self.inputs.fingerprint, self.labels, split, self.class_names
        )
