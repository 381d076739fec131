"""The notes under an accuracy table: all that a reader needs to trust it."""

from collections.abc import Iterable, Iterator, Sequence

from fsbench.names import spell_values
from fsbench.report.columns import condition_notes
from fsbench.report.layout import DASH, Request, counted
from fsbench.report.results import Result, Spread, grouped
from fsbench.report.selection import NOT_SELECTED, SELECTED
from fsbench.report.tables.grid import Grid
from fsbench.store.published import PAPERS

AVAILABILITY = (
    "Availability c%/l% restricts training only, by a rule of fsbench's own: it keeps "
    "max(way, c% of the training classes) classes, and max(shot + query, l%) of each one's labels. "
    "Classes and Labels are the counts that result, averaged over seeds; the floors can make two "
    "columns alike. Validation classes stay fully labelled."
)
CONTROLS = (
    "They are never marked as best. The built-in ones have no training loop, and were designed "
    "after seeing results on the real datasets' test classes."
)


def marked_title(title: str, results: Sequence[Result]) -> str:
    transductive = any(result.transductive for result in results)
    unlabelled = any(result.uses_labels is False and not result.control for result in results)
    return title + ("†" if transductive else "") + ("§" if unlabelled else "")


def accuracy_notes(grid: Grid, request: Request, source: str | None) -> list[str]:
    notes = list(_measured_notes(grid, request, source)) if grid.finished else []
    notes += dict.fromkeys(PAPERS[figure.source].note for figure in grid.published.values())
    notes += dict.fromkeys(f"‡ This is {f.note}." for f in grid.published.values() if f.suspect)
    if request.published and not grid.published:
        notes.append("No published figure has one of these methods, datasets and settings.")
    return notes


def sample_note(results: Sequence[Result], spread: Spread) -> str:
    fullest = max(results, key=lambda result: result.runs)
    on_splits = [result for result in results if result.has_splits]
    unit, size = "seed", counted(fullest.seeds, "seed")
    if on_splits:
        if fullest.runs < fullest.splits * fullest.seeds:
            size = f"up to {size} ({fullest.runs} runs)"
        unit, size = "split", f"{counted(fullest.splits, 'class split')} × {size}"
    note = (
        f"Accuracy in per cent. ± is {spread.meaning(unit)}, with n = {size} of "
        f"{_values(r.episodes for r in results)} test episodes each, and "
        f"{_values(r.query for r in results)} queries per class."
    )
    if any(result.runs < fullest.runs for result in results):
        note += f" Some cells have fewer {'runs' if on_splits else 'seeds'}."
    if 0 < len(on_splits) < len(results):
        note += " Where a cell has one split, ± is over its seeds."
    if spread != Spread.episodes and any(result.std_over_units is None for result in results):
        note += f" One {unit} gives no ±."
    return note


def row_notes(results: Sequence[Result]) -> Iterator[str]:
    """What the marks of `marked_title` mean, and which rows are controls."""
    marks = marked_title("", results)
    if "†" in marks:
        yield "† Transductive: a query's prediction depends on the episode's other queries."
    if "§" in marks:
        yield "§ Uses no training labels, so availability does not restrict it."
    if controls := dict.fromkeys(result.title for result in results if result.control):
        yield f"Controls: {', '.join(controls)}. {CONTROLS}"
    yield from untrained_notes(results)
    if any((r.method, r.column.dataset) == ("graph-stats", "triangles") for r in results):
        yield "On TRIANGLES the label is the triangle count, which Graph stats computes."


def dataset_notes(results: Sequence[Result]) -> Iterator[str]:
    yield from condition_notes([result.column for result in results])
    if generated := dict.fromkeys(result.dataset_title for result in results if result.generated):
        yield f"Generated data, which says nothing about real graphs: {', '.join(generated)}."
    if any(result.column.dataset == "clothing-20" for result in results):
        yield "clothing-20 is a part of Amazon Clothing. Its figures are not comparable with those."
    for holdout, group in grouped(results, lambda result: result.holdout).items():
        if holdout:
            names = ", ".join(dict.fromkeys(result.dataset_title for result in group))
            yield f"On {names}, {holdout} of the training classes are held out for validation."


def _measured_notes(grid: Grid, request: Request, source: str | None) -> Iterator[str]:
    finished = grid.finished
    yield sample_note(finished, request.spread)
    yield from grid.mixing.notes()
    yield from row_notes(finished)
    yield from dataset_notes(finished)
    if any(result.column.restricted for result in finished):
        yield AVAILABILITY
    if source == "faith-main":
        ways = dict.fromkeys(f"{r.dataset_title} {r.column.way}" for r in finished)
        yield (
            f"Ways: {', '.join(ways)}. FAITH's paper counts its 10 queries per task, and its code "
            "per class; this table follows the code."
        )
    yield from sweep_notes(finished, request)
    yield from parameter_notes(finished)
    cells = grid.measured.values()
    reasons = (f"{DASH} {r.dataset_title}: {r.skip_reason}." for r in cells if r.skip_reason)
    yield from dict.fromkeys(reasons)
    if failed := sum(result.failed or 0 for result in cells):
        yield f"{counted(failed, 'run')} failed. `fsbench status` says why."


def processor_notes(results: Sequence[Result]) -> Iterator[str]:
    if len(names := sorted({name for r in results for name in r.processors or ()})) > 1:
        yield f"Times are from several processors ({'; '.join(names)}). --table cost parts them."


def sweep_notes(results: Sequence[Result], request: Request) -> Iterator[str]:
    if request.select:
        yield SELECTED
    elif any(result.is_of_a_sweep and not result.control for result in results):
        yield NOT_SELECTED


def untrained_notes(results: Sequence[Result]) -> Iterator[str]:
    # Cells that differ only in their test have the same fits, which count once.
    by_fits = grouped(results, lambda result: (result.label, result.column.trained)).values()
    fullest = (max(cells, key=lambda cell: cell.runs) for cells in by_fits)
    trained = (result for result in fullest if result.changed_params.get("steps") != 0)
    shares = [
        f"{title} in {untrained} of {counted(sum(r.runs for r in row), 'run')}"
        for title, row in grouped(trained, lambda result: result.entry_title).items()
        if (untrained := sum(r.untrained or 0 for r in row))
    ]
    if shares:
        yield f"Untrained weights validated best, and were tested: {'; '.join(shares)}."
    stopped = (r for r in results if r.tuned_params.get("steps") == 0)
    if places := dict.fromkeys(f"{r.entry_title} on {r.dataset_title}" for r in stopped):
        yield f"Tuning chose no training steps at all: {'; '.join(places)}."


def parameter_notes(results: Sequence[Result]) -> Iterator[str]:
    def fixed(result: Result) -> str:
        chosen = result.swept | result.tuned_params
        return spell_values({k: v for k, v in result.changed_params.items() if k not in chosen})

    changes = []
    for title, row in grouped(results, lambda result: result.entry_title).items():
        groups = grouped(row, fixed)
        for values, group in groups.items():
            datasets = ", ".join(dict.fromkeys(result.dataset_title for result in group))
            if values:
                subject = f"{title} on {datasets}" if len(groups) > 1 else title
                changes.append(f"{subject}: {values}")
    if changes:
        yield f"Parameters that are not the defaults. {'; '.join(changes)}."


def _values(values: Iterable[int | None]) -> str:
    return " or ".join(f"{value:,}" for value in sorted(set(filter(None, values))))
