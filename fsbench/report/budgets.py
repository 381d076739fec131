"""Which rows were tuned, and whether all had the same number of trials."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fsbench.report.layout import counted
from fsbench.report.results import Result, grouped


class Budget(NamedTuple):
    title: str
    trials: int
    exhaustive: bool  # then more trials would have changed nothing


def unequal_budgets(budgets: Sequence[Budget], place: str) -> str | None:
    most = max((budget.trials for budget in budgets), default=0)
    if all(budget.exhaustive or budget.trials == most for budget in budgets):
        return None
    return f"Tuning budgets differ on {place}, so its ranking is not fair: {_listed(budgets)}."


def budget_notes(tuned: Sequence[Result]) -> Iterator[str]:
    budgets = {
        dataset: [Budget(cell.entry_title, cell.trials or 0, cell.exhaustive) for cell in cells]
        for dataset, cells in grouped(tuned, lambda result: result.dataset_title).items()
    }
    for listed, datasets in grouped(budgets, lambda dataset: _listed(budgets[dataset])).items():
        yield f"Tuned on validation classes of {', '.join(datasets)}: {listed}."
    yield from filter(None, map(unequal_budgets, budgets.values(), budgets))


def _listed(budgets: Sequence[Budget]) -> str:
    parts = []
    for (trials, exhaustive), group in grouped(budgets, lambda budget: budget[1:]).items():
        titles = ", ".join(dict.fromkeys(budget.title for budget in group))
        whole = " (the whole space)" if exhaustive else ""
        parts.append(f"{titles} with {counted(trials, 'trial')}{whole}")
    return "; ".join(parts)
