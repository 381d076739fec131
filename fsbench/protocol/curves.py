"""What a method logs as it trains, averaged between validations."""

from collections import Counter
from typing import NamedTuple

from torch import Tensor

VALIDATION_ACCURACY = "validation_accuracy"


class CurvePoint(NamedTuple):
    step: int
    name: str
    value: float


class Curves:
    def __init__(self) -> None:
        self._values: dict[tuple[int, str], float] = {}
        self.step = 0  # of the last point
        # These three cover the time since the last point.
        self._sums: dict[str, Tensor | float] = {}
        self._counts: Counter[str] = Counter()
        self.draws = 0  # of training episodes

    def log(self, name: str, value: Tensor | float) -> None:
        if not isinstance(name, str):
            raise TypeError(f"training.log takes a name and then a value, and {name!r} is no name")
        if not isinstance(value, Tensor):
            value = float(value)
        elif value.numel() == 1:
            # The sum stays on the device, since reading it would wait for all queued work.
            value = value.detach().float()
        else:
            raise ValueError(f"training.log takes one number, and '{name}' has {value.numel()}")
        self._sums[name] = value + self._sums.get(name, 0.0)
        self._counts[name] += 1

    def record(self, step: int | None = None) -> None:
        """Make a point of each name's mean. Without `step`, each log or draw counts as one."""
        if step is None:
            step = self.step + max(self._counts.values(), default=self.draws)
            if (step, VALIDATION_ACCURACY) in self._values:
                step += 1
        self.step, self.draws = int(step), 0
        for name, total in self._sums.items():
            self.set(name, float(total) / self._counts[name])
        self._sums.clear()
        self._counts.clear()

    def set(self, name: str, value: float) -> None:
        """At the step of the last point."""
        self._values[self.step, name] = value

    @property
    def points(self) -> list[CurvePoint]:
        return [CurvePoint(*key, value) for key, value in sorted(self._values.items())]
