"""Test accuracy against availability."""

import textwrap
from collections.abc import Sequence

from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsbench.report.cells import read_results
from fsbench.report.columns import Column, condition_notes
from fsbench.report.figures.drawing import Canvas
from fsbench.report.mixing import Mixing
from fsbench.report.results import Result, Spread, grouped, in_column_order
from fsbench.report.tables.notes import parameter_notes, sample_note, untrained_notes

DODGE = 0.25  # of the gap between ticks: series stand side by side, so that equal ones all show


def diversity_figure(connection: DuckDBPyConnection, suite: str, spread: Spread) -> Figure | None:
    """Above, accuracy. Below, each method's decrease from the fullest setting that it ran."""
    results = [result for result in read_results(connection, suite) if result.seeds]
    if not results:
        return None
    settings = grouped(
        in_column_order(results), lambda result: _at_full_availability(result.column)
    )
    labels = list(dict.fromkeys(result.label for result in results))
    canvas = Canvas(2 * len(settings), per_row=len(settings))
    for index, cells in enumerate(settings.values()):
        upper, lower = canvas.panels[index :: len(settings)]
        ticks = list(dict.fromkeys(result.column.availability for result in cells))
        for place, label in enumerate(labels):
            if row := [result for result in cells if result.label == label]:
                x = [ticks.index(result.column.availability) for result in row]
                name, shifted = side_by_side(
                    canvas, upper, row, x, (place + 0.5) / len(labels), spread
                )
                means = [result.mean or 0 for result in row]
                decreases = [1 - mean / means[0] if means[0] else None for mean in means]
                canvas.line(lower, name, shifted, decreases, dashed=row[0].control)
        setting = _at_full_availability(cells[0].column).setting
        upper.set_title(f"{cells[0].dataset_heading}\n{textwrap.fill(setting, 45)}")
        lower.set_xlabel("Class/label availability")
        for panel, name in ((upper, "Accuracy (%)"), (lower, "Decrease from the fullest (%)")):
            panel.set_xticks(range(len(ticks)), ticks)
            panel.set(ylabel=name, xmargin=0.12)
    return canvas.finish(caption(results, spread))


def side_by_side(
    canvas: Canvas,
    panel: Axes,
    row: Sequence[Result],
    x: Sequence[int],
    place: float,
    spread: Spread,
) -> tuple[str, list[float]]:
    """Draw a row at its `place`, from 0 to 1, around each tick. Returns its name and positions."""
    name = f"{row[0].title} (control)" if row[0].control else row[0].title
    shifted = [tick + DODGE * (place - 0.5) for tick in x]
    spreads = (result.spread(spread) for result in row)
    canvas.line(panel, name, shifted, (r.mean for r in row), spreads, dashed=row[0].control)
    return name, shifted


def _at_full_availability(column: Column) -> Column:
    return column._replace(class_percent=100, label_percent=100)


def caption(results: Sequence[Result], spread: Spread) -> str:
    sample = sample_note(results, spread).replace("± is", "Bars are ±").replace("no ±", "no bar")
    mixing = Mixing(results).notes(marked=False)
    conditions = condition_notes([result.column for result in results])
    return " ".join(
        [sample, *conditions, *mixing, *untrained_notes(results), *parameter_notes(results)]
    )
