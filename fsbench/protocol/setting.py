"""The conditions of a run, apart from its method, dataset and seed."""

from dataclasses import dataclass

# Part of every run id. It goes up whenever a change to the protocol changes any result.
PROTOCOL_VERSION = 1


@dataclass(frozen=True)
class Setting:
    way: int
    shot: int
    query: int = 5  # per class
    episodes: int = 200
    class_percent: float = 100.0
    label_percent: float = 100.0
    holdout: int = 0
    split: int = 0  # of the classes. 0 is the dataset's own.

    @property
    def per_class(self) -> int:
        """The examples that an episode takes from each of its classes."""
        return self.shot + self.query

    def __str__(self) -> str:
        text = f"{self.way}-way {self.shot}-shot"
        if (self.class_percent, self.label_percent) != (100, 100):
            text += f" at {self.class_percent:g}%/{self.label_percent:g}%"
        return f"{text}, split {self.split}" if self.split else text
