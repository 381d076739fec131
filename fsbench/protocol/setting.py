"""The conditions of a run, apart from its method, dataset and seed."""

from dataclasses import dataclass, replace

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
    inductive: bool = False  # whether the test classes' nodes are absent in training

    @property
    def per_class(self) -> int:
        """The examples that an episode takes from each of its classes."""
        return self.shot + self.query

    def __str__(self) -> str:
        text = f"{self.way}-way {self.shot}-shot"
        if (self.class_percent, self.label_percent) != (100, 100):
            text += f" at {self.class_percent:g}%/{self.label_percent:g}%"
        if self.split:
            text += f", split {self.split}"
        return f"{text}, inductive" if self.inductive else text


@dataclass(frozen=True)
class Condition:
    """How a run's test departs from its training. What is None or 0 does not."""

    way: int | None = None
    shot: int | None = None
    support_noise: float = 0.0  # per cent of each class's supports
    query_imbalance: float = 0.0  # the Dirichlet concentration of the classes' shares
    dataset: str | None = None
    fingerprint: str | None = None  # of that dataset

    def __bool__(self) -> bool:
        return self != Condition()

    def departing_from(self, setting: Setting, dataset: str) -> "Condition":
        """Without what it only repeats, so that one test has one id."""
        is_elsewhere = self.dataset != dataset
        return replace(
            self,
            way=None if self.way == setting.way else self.way,
            shot=None if self.shot == setting.shot else self.shot,
            dataset=self.dataset if is_elsewhere else None,
            fingerprint=self.fingerprint if is_elsewhere else None,
        )

    def applied_to(self, setting: Setting) -> Setting:
        return replace(setting, way=self.way or setting.way, shot=self.shot or setting.shot)

    def __str__(self) -> str:
        parts = {
            f"on {self.dataset}": self.dataset,
            f"{self.way}-way": self.way,
            f"{self.shot}-shot": self.shot,
            f"with {self.support_noise:g}% noise": self.support_noise,
            f"at imbalance {self.query_imbalance:g}": self.query_imbalance,
        }
        return " ".join(filter(parts.get, parts))


AS_IN_TRAINING = Condition()


def noisy_supports(shot: int, percent: float) -> int:
    """Of each class's supports, how many belong to another class."""
    return round(shot * percent / 100)
