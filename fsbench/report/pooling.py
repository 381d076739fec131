"""One cell from its results on several class splits. The split is then the unit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, stdev
from typing import Any

from fsbench.report.results import Result

AVERAGED = "train_seconds", "seconds", "available_classes", "available_labels"


def pooled(cells: Sequence[Result]) -> Result:
    """Every split weighs the same, however many of its seeds have finished."""
    if len(cells) == 1:
        return cells[0]
    cells = sorted(cells, key=lambda cell: cell.split)
    finished = [cell for cell in cells if cell.runs]
    skipped = (f"split {c.split}: {c.skip_reason}" for c in cells if c.skip_reason)
    all_alike = {cell.skip_reason for cell in cells} == {cells[0].skip_reason}
    result = replace(
        (finished or cells)[0],
        group_ids=[group for cell in cells for group in cell.group_ids],
        has_splits=True,
        finished_splits=[cell.split for cell in finished],
        failed=sum(cell.failed or 0 for cell in cells),
        skip_reason=cells[0].skip_reason if all_alike else next(skipped),
    )
    if not finished:
        return result
    means = [cell.mean or 0 for cell in finished]
    averages: Any = {name: fmean(getattr(c, name) or 0 for c in finished) for name in AVERAGED}
    swept = {key: _by_split(cell.swept[key] for cell in finished) for key in result.swept}
    return replace(
        result,
        swept=swept,
        trials=min((cell.trials for cell in finished if cell.trials is not None), default=None),
        exhaustive=all(cell.exhaustive for cell in finished),
        changed_params=result.changed_params
        | {k: v for k, v in swept.items() if v != result.swept[k]},
        runs=sum(cell.runs for cell in finished),
        seeds=max(cell.seeds for cell in finished),
        mean=fmean(means),
        std_over_units=stdev(means) if len(means) > 1 else None,
        std_over_episodes=_std_over_episodes(finished),
        validation_by_unit={
            cell.split: fmean(cell.validation_by_unit.values())
            for cell in finished
            if cell.validation_by_unit
        },
        processors=[name for cell in finished for name in cell.processors or ()],
        untrained=sum(cell.untrained or 0 for cell in finished),
        **averages,
    )


def _by_split(values: Iterable[Any]) -> Any:
    """Selection may choose differently on each."""
    first, *others = values
    return (
        first if all(value == first for value in others) else "/".join(map(str, [first, *others]))
    )


def _std_over_episodes(cells: Sequence[Result]) -> float | None:
    counts = [cell.runs * (cell.episodes or 0) for cell in cells]
    mean = fmean([cell.mean or 0 for cell in cells], counts)
    squares = sum(
        (count - 1) * (cell.std_over_episodes or 0) ** 2 + count * ((cell.mean or 0) - mean) ** 2
        for count, cell in zip(counts, cells, strict=True)
    )
    return float((squares / (sum(counts) - 1)) ** 0.5) if sum(counts) > 1 else None
