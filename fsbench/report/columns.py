"""A column of a table: what is tested, under which conditions, and the words for them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fsbench.protocol.setting import noisy_supports

PLAIN_FIELDS = "dataset", "way", "shot", "class_percent", "label_percent"


class Column(NamedTuple):
    dataset: str
    way: int
    shot: int
    class_percent: float
    label_percent: float
    # The conditions. Training's dataset, way and shot are given only if the test's differ.
    train_dataset: str = ""
    inductive: bool = False
    train_way: int = 0
    train_shot: int = 0
    support_noise: float = 0.0
    query_imbalance: float = 0.0

    @property
    def trained(self) -> "Column":
        """That of the same fits, tested as they were trained."""
        episode = self.train_way or self.way, self.train_shot or self.shot
        percents = self.class_percent, self.label_percent
        return Column(self.train_dataset or self.dataset, *episode, *percents, "", self.inductive)

    @property
    def plain_fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PLAIN_FIELDS}

    @property
    def condition_fields(self) -> dict[str, Any]:
        """As `runs` has them."""
        dataset, way, shot, *_ = self.trained
        fields = {name: value for name, value in self._asdict().items() if name not in PLAIN_FIELDS}
        return fields | {"train_dataset": dataset, "train_way": way, "train_shot": shot}

    @property
    def availability(self) -> str:
        return f"{self.class_percent:g}%/{self.label_percent:g}%"

    @property
    def restricted(self) -> bool:
        return (self.class_percent, self.label_percent) != (100, 100)

    @property
    def is_reshaped(self) -> bool:
        """Whether its episodes have another way or shot than in training."""
        return bool(self.train_way or self.train_shot)

    @property
    def training(self) -> str:
        return f"trained {self.trained.way}-way {self.trained.shot}-shot"

    @property
    def graph(self) -> str:
        return "inductive" if self.inductive else "whole graph"

    @property
    def noise(self) -> str:
        count = noisy_supports(self.shot, self.support_noise)
        level = f"{self.support_noise:g}% noise ({count} of {self.shot})"
        return level if self.support_noise else "no noise"

    @property
    def imbalance(self) -> str:
        return f"Dirichlet {self.query_imbalance:g}" if self.query_imbalance else "balanced"

    @property
    def test(self) -> str:
        """Its episodes, and its availability."""
        episode = f"{self.way}-way {self.shot}-shot"
        conditions = {self.noise: self.support_noise, self.imbalance: self.query_imbalance}
        first = f"{episode} {self.availability}" if self.restricted else episode
        return ", ".join([first, *filter(conditions.get, conditions)])

    @property
    def departures(self) -> list[str]:
        """How its training differs from its test."""
        conditions = {
            self.training: self.is_reshaped,
            self.graph: self.inductive,
            f"from {self.train_dataset}": self.train_dataset,
        }
        return [*filter(conditions.get, conditions)]

    @property
    def setting(self) -> str:
        """All but the dataset."""
        return ", ".join([self.test, *self.departures])

    @property
    def order(self) -> tuple[Any, ...]:
        training = self.train_dataset, self.inductive, self.trained.way, self.trained.shot
        test = self.way, self.shot, -self.class_percent, -self.label_percent
        # A lower concentration is a greater imbalance.
        imbalance = bool(self.query_imbalance), -self.query_imbalance
        return *training, *test, self.support_noise, *imbalance


def condition_levels(
    column: Column, among: Sequence[Column], headings: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """The header's levels above the way and below the shot, for conditions that any column has."""
    above = [
        (f"trained on {headings[column.trained.dataset]}", "train_dataset"),
        (column.graph, "inductive"),
        (column.training, "is_reshaped"),
    ]
    below = [(column.noise, "support_noise"), (column.imbalance, "query_imbalance")]
    upper, lower = (
        [text for text, name in levels if any(getattr(other, name) for other in among)]
        for levels in (above, below)
    )
    return upper, lower


def condition_notes(columns: Sequence[Column]) -> Iterator[str]:
    if any(column.is_reshaped for column in columns):
        yield "Trained N-way K-shot: one such fit for each seed is tested at every way and shot."
    if any(column.support_noise for column in columns):
        yield (
            "Noise: so many of each class's supports belong to another class of the episode. "
            "The queries stay the same."
        )
    if any(column.query_imbalance for column in columns):
        yield (
            "Dirichlet α: as many queries in all, with the classes' shares drawn from a Dirichlet "
            "distribution of that concentration. A lower α is more uneven."
        )
    if any(column.inductive for column in columns):
        yield "Inductive: the test classes' nodes and their edges are absent until the test."
    if any(column.train_dataset for column in columns):
        yield "Trained on another dataset: with the same text model, and no further training."
