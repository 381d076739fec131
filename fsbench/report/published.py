"""The papers' accuracies, as cells of a table."""

from typing import NamedTuple

from fsbench.report.columns import PLAIN_FIELDS, Column
from fsbench.report.results import Result
from fsbench.store.published import ACCURACIES, PAPERS


class Published(NamedTuple):
    source: str
    method: str
    column: Column
    mean: float
    std: float | None
    note: str | None

    @property
    def suspect(self) -> bool:
        return (self.note or "").startswith("suspect")

    def fits(self, result: Result) -> bool:
        """Whether a result of its method and column has the rest of the paper's setting too."""
        has_its_split = not result.holdout and not result.has_splits
        return result.query in (None, PAPERS[self.source].query) and has_its_split


def read_published() -> list[Published]:
    rows = (record._asdict() for record in ACCURACIES)
    return [
        Published(column=Column(*(row.pop(name) for name in PLAIN_FIELDS)), **row) for row in rows
    ]
