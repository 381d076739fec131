"""What a method logs as it trains, averaged between validations."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from torch import Tensor

VALIDATION_ACCURACY = "validation_accuracy"
MOST_UNREAD = 1000


class CurvePoint(NamedTuple):
    step: int
    name: str
    value: float


class Curves:
    def __init__(self) -> None:
        self._values: dict[tuple[int, str], float] = {}
        self.step = 0  # of the last point
        self.divergence: str | None = None  # says when the loss first was NaN or infinite
        # These cover the time since the last point.
        self._unread: defaultdict[str, list[Tensor | float]] = defaultdict(list)
        self._sums: defaultdict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()
        self.draws = 0  # of training episodes

    def log(self, name: str, value: Tensor | float) -> None:
        if not isinstance(name, str) or not name.isprintable():
            raise TypeError(f"training.log takes a name and then a value, and {name!r} is no name")
        if not isinstance(value, Tensor):
            value = float(value)
        elif value.numel() == 1:
            # It stays on the device, since reading it would wait for all queued work.
            value = value.detach().clone()
        else:
            raise ValueError(f"training.log takes one number, and '{name}' has {value.numel()}")
        self._unread[name].append(value)
        if len(self._unread[name]) == MOST_UNREAD:
            self._read()

    def record(self, step: int | None = None) -> None:
        """Make a point of each name's mean. Without `step`, each log or draw counts as one."""
        self._read()
        if step is None:
            step = self.step + max(self._counts.values(), default=self.draws)
            if (step, VALIDATION_ACCURACY) in self._values:
                step += 1
        self.step, self.draws = int(step), 0
        for name, total in self._sums.items():
            self.set(name, total / self._counts[name])
        self._sums.clear()
        self._counts.clear()

    def _read(self) -> None:
        for name, values in self._unread.items():
            for value in map(float, values):
                self._sums[name] += value
                self._counts[name] += 1
                if name == "loss" and not math.isfinite(value) and not self.divergence:
                    kind = "NaN" if math.isnan(value) else "infinite"
                    step = self.step + self._counts[name]
                    self.divergence = f"The training loss became {kind} at step {step:,}."
        self._unread.clear()

    def set(self, name: str, value: float) -> None:
        """At the step of the last point."""
        self._values[self.step, name] = value

    @property
    def points(self) -> list[CurvePoint]:
        return [CurvePoint(*key, value) for key, value in sorted(self._values.items())]
