"""Which cells of a table differ significantly from one row's."""

from collections.abc import Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.report.columns import Column
from fsbench.report.layout import counted
from fsbench.report.pairing import Pair, differences
from fsbench.report.results import Result, grouped
from fsbench.report.statistics import holm, paired_estimate

LEVEL, FEWEST_UNITS = 0.05, 3
ENOUGH = f"{FEWEST_UNITS} seeds, or {FEWEST_UNITS} class splits where there are several"


class Verdict(NamedTuple):
    difference: float
    p_holm: float

    @property
    def mark(self) -> str:
        if self.p_holm >= LEVEL:
            return ""
        return "↑" if self.difference > 0 else "↓"


class Significance(NamedTuple):
    verdicts: dict[tuple[str, Column], Verdict]  # by label and column
    note: str


def significance(
    connection: DuckDBPyConnection, finished: Sequence[Result], typed: str
) -> Significance:
    label = resolve(typed, (result.label for result in finished), "row of this table")
    rival = {result.column: result for result in finished if result.label == label}
    others = [result for result in finished if result.label != label]
    pairs = [
        Pair(result, rival[result.column], found)
        for result in others
        if result.column in rival
        and (found := differences(connection, result, rival[result.column]))
    ]
    testable = [pair for pair in pairs if len(pair.units) >= FEWEST_UNITS]
    if not testable:
        raise UserError(f"--against needs another row that shares with {label} at least {ENOUGH}.")

    verdicts = {}
    for column, group in grouped(testable, lambda pair: pair.first.column).items():
        estimates = [*filter(None, (paired_estimate(pair.units) for pair in group))]
        corrected = holm([estimate.p_value for estimate in estimates])
        for pair, estimate, p_holm in zip(group, estimates, corrected, strict=True):
            verdicts[pair.first.label, column] = Verdict(estimate.mean, p_holm)
    units = " or ".join(dict.fromkeys(f"{pair.unit}s" for pair in testable))
    note = (
        f"↑ and ↓: above and below {next(iter(rival.values())).title} at p < {LEVEL}, by a paired "
        f"t-test over {units}, with Holm's correction among the rows shown in each column."
    )
    if untested := len(others) - len(testable):
        note += f" Not tested: {counted(untested, 'cell')}, sharing with it fewer than {ENOUGH}."
    return Significance(verdicts, note)
