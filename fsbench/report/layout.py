"""One description of a table, from which every format is rendered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from fsbench.report.filters import Filter
from fsbench.report.results import Spread

DASH = "–"


@dataclass(frozen=True)
class Request:
    """What the user asked a table to show."""

    spread: Spread = Spread.seeds
    published: bool = False
    select: bool = False  # the best of each sweep on validation classes
    only: Filter = field(default_factory=Filter)
    against: str | None = None  # the row that the others are tested against


class Cell(NamedTuple):
    text: str = ""
    rank: int = 0  # 1 for the best of its column, 2 for the second


class Row(NamedTuple):
    label: str
    cells: list[Cell]
    minor: bool = False  # it belongs to the row above


@dataclass(frozen=True)
class Block:
    columns: Sequence[tuple[str, ...]]  # each column's header, outermost level first
    sections: list[list[Row]]  # a rule stands between two sections
    corner: str = "Method"

    def spans(self) -> list[list[tuple[str, int]]]:
        """For each level of the header, its texts and how many columns each covers."""
        return [
            [
                (path[-1], len(list(covered)))
                for path, covered in groupby(column[: level + 1] for column in self.columns)
            ]
            for level in range(len(self.columns[0]))
        ]

    def only(self, indices: Sequence[int]) -> "Block":
        """These columns, without the rows that are blank in them."""
        sections = [
            [row._replace(cells=[row.cells[index] for index in indices]) for row in section]
            for section in self.sections
        ]
        filled = [[row for row in rows if any(c.text for c in row.cells)] for rows in sections]
        return Block(
            [self.columns[index] for index in indices], [*filter(None, filled)], self.corner
        )

    def split(self, fits: Callable[["Block"], bool], level: int = 0) -> list["Block"]:
        """Parts that fit, each of whole groups of the outermost header level that allows it."""
        if fits(self) or level == len(self.columns[0]):
            return [self]
        parts: list[list[int]] = []
        for _, group in groupby(range(len(self.columns)), lambda i: self.columns[i][: level + 1]):
            indices = list(group)
            if parts and fits(self.only(parts[-1] + indices)):
                parts[-1] += indices
            else:
                parts.append(indices)
        return [piece for part in parts for piece in self.only(part).split(fits, level + 1)]


@dataclass(frozen=True)
class Table:
    title: str
    blocks: list[Block]
    notes: list[str] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)  # the same, one per cell
    bare: bool = False  # whether it is rendered without its title and notes


def plain_row(label: str, *texts: str, minor: bool = False) -> Row:
    return Row(label, [Cell(text) for text in texts], minor)


def percent(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 6)


def mean_and_spread(mean: float, spread: float | None) -> str:
    return f"{100 * mean:.2f}" + ("" if spread is None else f" ± {100 * spread:.2f}")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
