"""What tuning gained on validation classes, with which values, and at what cost."""

from collections.abc import Iterator, Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.names import spell_values
from fsbench.report.budgets import Budget, unequal_budgets
from fsbench.report.columns import PLAIN_FIELDS, Column
from fsbench.report.layout import DASH, Block, Request, Row, Table, counted, percent, plain_row
from fsbench.report.results import dataset_heading, grouped
from fsbench.report.studies import Study, read_studies
from fsbench.search import Range

COLUMNS = "Defaults", "Best", "Gain", "Trials", "Diverged", "Minutes"
EDGE, EDGE_SHARE = "^", 0.05
MEANING = (
    "Accuracy in per cent on validation classes, never on test classes. Best is the most of "
    "several noisy scores, and so is optimistic. Minutes is the wall time of all trials."
)


def tuning_table(connection: DuckDBPyConnection, request: Request, *, title: str) -> Table | None:
    """The latest study of each entry, dataset and setting."""
    studies = sorted(read_studies(connection), key=_order)
    return studies_table(studies, title) if studies else None


def studies_table(studies: Sequence[Study], title: str) -> Table:
    groups = grouped(studies, _heading)
    blocks = [
        Block([(heading, name) for name in COLUMNS], [[*map(_row, group)]])
        for heading, group in groups.items()
    ]
    notes = [MEANING]
    for heading, group in groups.items():
        notes += _notes(heading, group)
    if any(map(at_an_edge, studies)):
        notes.append(f"{EDGE} At the edge of its range, or beyond it. A wider range may do better.")
    if any(study.is_exhaustive for study in studies):
        notes.append("(all) The trials cover the whole search space.")
    return Table(title, blocks, notes, [*map(_record, studies)])


def at_an_edge(study: Study) -> list[str]:
    """The parameters whose best value is."""
    best = study.best
    space = study.asked.space.items() if best else ()
    return [key for key, values in space if best and _is_at_an_edge(best.params[key], values)]


def _is_at_an_edge(value: Any, values: dict[str, Any] | list[Any]) -> bool:
    if type(value) not in (int, float):
        return False
    if isinstance(values, dict):
        return not EDGE_SHARE < Range(**values).share_of(value) < 1 - EDGE_SHARE
    numbers = [other for other in values if type(other) in (int, float)]
    # Of two values, each is an edge.
    return len(numbers) > 2 and not min(numbers) < value < max(numbers)


def _column(study: Study) -> Column:
    fields = (getattr(study.asked, name) for name in PLAIN_FIELDS)
    return Column(*fields)._replace(inductive=study.asked.inductive)


def _order(study: Study) -> tuple[Any, ...]:
    return study.asked.dataset, _column(study).order, study.asked.split, study.asked.holdout


def _heading(study: Study) -> str:
    asked = study.asked
    keys = [f"{key} {getattr(asked, key)}" for key in ("split", "holdout") if getattr(asked, key)]
    dataset = dataset_heading(asked.dataset_title, asked.generated)
    return ", ".join([dataset, _column(study).setting, *keys])


def _row(study: Study) -> Row:
    record = _record(study)
    default, best = record["default_accuracy"], record["best_accuracy"]
    trials = f"{study.spent} (all)" if study.is_exhaustive else str(study.spent)
    return plain_row(
        study.asked.title,
        *(DASH if value is None else f"{value:.2f}" for value in (default, best)),
        DASH if default is None or best is None else f"{best - default:+.2f}",
        trials if study.is_complete else f"{trials} of {len(study.asked.trial_ids)}",
        str(record["diverged"]),
        f"{record['seconds'] / 60:.1f}",
    )


def _notes(heading: str, studies: Sequence[Study]) -> Iterator[str]:
    if held_out := studies[0].asked.held_out:
        yield (
            f"{heading} has no validation classes, so a trial is the mean over three draws of "
            f"{held_out} held-out training classes, with all their labels."
        )
    budgets = [Budget(study.asked.title, study.spent, study.is_exhaustive) for study in studies]
    if warning := unequal_budgets(budgets, heading):
        yield warning
    if chosen := [study for study in studies if study.chosen]:
        yield f"Chosen on {heading}:"
    for study in chosen:
        edges, fixed = at_an_edge(study), study.asked.fixed
        values = (
            spell_values({key: value}) + (EDGE if key in edges else "")
            for key, value in study.chosen.items()
        )
        ending = f", with {spell_values(fixed)} fixed." if fixed else "."
        yield f"{study.asked.title}: {', '.join(values)}{ending}"
    for study in studies:
        if failed := [trial for trial in study.trials if trial.status == "failed"]:
            cause = (failed[0].error or "").partition("\n")[0]
            yield f"{counted(len(failed), 'trial')} of {study.asked.title} failed: {cause}"


def _record(study: Study) -> dict[str, Any]:
    asked, best = study.asked, study.best
    return {
        "entry": asked.entry,
        **_column(study).plain_fields,
        "split": asked.split,
        "holdout": asked.holdout,
        "inductive": asked.inductive,
        "generated": asked.generated,
        "default_accuracy": percent(study.default_accuracy),
        "best_accuracy": percent(best.validation_accuracy if best else None),
        "params": spell_values(study.chosen),
        "at_an_edge": ", ".join(at_an_edge(study)),
        "fixed": spell_values(asked.fixed),
        "trials": study.spent,
        "exhaustive": study.is_exhaustive,
        "diverged": sum(trial.status == "diverged" for trial in study.trials),
        "seconds": round(sum(trial.seconds or 0 for trial in study.trials), 3),
    }
