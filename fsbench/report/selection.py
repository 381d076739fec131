"""Choosing among a sweep's rows, on validation classes alone."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from fsbench.errors import UserError
from fsbench.report.results import Result, grouped

SELECTED = (
    "Each cell shows the swept values with the best mean accuracy on validation classes, over the "
    "seeds that all of them have finished. Each class split chooses for itself."
)
NOT_SELECTED = (
    "A sweep's rows are never ranked, since that would select on test accuracy. "
    "--select validation ranks the best of each."
)


def select_on_validation(results: Sequence[Result]) -> list[Result]:
    """One row per entry, whose cells hold the swept values that validated best.

    Each split chooses for itself, since one's validation classes may be another's test classes.
    """
    sweeps = grouped(results, lambda result: (result.entry, result.column, result.split)).values()
    return [
        replace(r, label=r.entry, title=r.entry_title, failed=sum(c.failed or 0 for c in sweep))
        for sweep, r in zip(sweeps, map(_best, sweeps), strict=True)
    ]


def _best(sweep: list[Result]) -> Result:
    finished = [result for result in sweep if result.seeds]
    if not finished:
        return sweep[0]
    first = finished[0]
    if not all(result.validation_by_unit for result in finished):
        raise UserError(
            f"{first.column.dataset} has no validation classes to select on, or only one. Set "
            "`holdout` in the suite to 2 or more, which turns training classes into such classes."
        )
    shared = sorted(set.intersection(*(set(result.validation_by_unit) for result in finished)))
    if not shared:
        raise UserError(
            f"The rows of {first.entry} have finished no seed in common on {first.column.dataset}, "
            "and so cannot be compared. Run the suite to its end."
        )
    return max(finished, key=lambda result: fmean(result.validation_by_unit[s] for s in shared))
