"""Search spaces, as methods declare them beside their parameters."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

SIGNIFICANT_DIGITS = 3


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included. They are whole if their parameter is."""

    low: float
    high: float
    log: bool = False  # whether each factor of ten is equally likely

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}{' (log)' if self.log else ''}"

    def value_at(self, share: float) -> float:
        """The value that lies so far, from 0 up to 1, along the range."""
        if isinstance(self.low, int):
            return min(math.floor(self._along(share, self.high + 1)), self.high)
        value, span = self._along(share, self.high), self.high - self.low
        magnitude = math.floor(math.log10(min(value, span) if self.log else span))
        return min(max(round(value, SIGNIFICANT_DIGITS - 1 - magnitude), self.low), self.high)

    def share_of(self, value: float) -> float:
        """How far along the range a value lies. 0 or 1 for one beyond it."""
        value = min(max(value, self.low), self.high)
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def _along(self, share: float, end: float) -> float:
        if self.log:
            return float(self.low ** (1 - share) * end**share)
        return self.low * (1 - share) + end * share


Dimension = Range | Sequence[bool | int | float | str | None]
SearchSpace = Mapping[str, Dimension]
