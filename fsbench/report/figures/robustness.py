"""Test accuracy against each condition that a suite varies."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsbench.report.cells import read_results
from fsbench.report.columns import Column
from fsbench.report.figures.accuracy import caption, side_by_side
from fsbench.report.figures.drawing import Canvas
from fsbench.report.results import Result, Spread, grouped, in_column_order


class Axis(NamedTuple):
    label: str
    tick: Callable[[Result], str]
    neutral: Callable[[Column], dict[str, Any]]  # the fields of a column without this condition


AXES = [
    Axis(
        "Classes in a test episode",
        lambda result: str(result.column.way),
        lambda column: {"way": column.trained.way, "train_way": 0},
    ),
    Axis(
        "Test supports per class",
        lambda result: str(result.column.shot),
        lambda column: {"shot": column.trained.shot, "train_shot": 0},
    ),
    Axis(
        "Support noise",
        lambda result: result.column.noise.replace(" noise (", "\n("),
        lambda _: {"support_noise": 0},
    ),
    Axis("Queries", lambda result: result.column.imbalance, lambda _: {"query_imbalance": 0}),
    Axis("Training", lambda result: result.column.graph, lambda _: {"inductive": False}),
    Axis(
        "Tested on",
        lambda result: result.dataset_heading,
        lambda column: {"dataset": column.trained.dataset, "train_dataset": ""},
    ),
]


def robustness_figure(connection: DuckDBPyConnection, suite: str, spread: Spread) -> Figure | None:
    """A panel for each training and condition. Its title says what the others are held at."""
    finished = [result for result in read_results(connection, suite) if result.seeds]
    trainings = grouped(
        in_column_order(finished), lambda r: r.column.trained._replace(inductive=False)
    )
    panels = [panel for results in trainings.values() for panel in _panels(results)]
    if not panels:
        return None
    labels = list(dict.fromkeys(result.label for result in finished))
    canvas = Canvas(len(panels), per_row=2 if len(panels) % 3 else 3)
    for panel, (axis, cells) in zip(canvas.panels, panels, strict=True):
        _draw(canvas, panel, axis, cells, labels, spread)
    return canvas.finish(caption([cell for _, cells in panels for cell in cells], spread))


def _panels(results: Sequence[Result]) -> Iterator[tuple[Axis, list[Result]]]:
    """For each condition that they have: the most levels, under the fewest other conditions."""
    for axis in AXES:
        groups = grouped(results, partial(_held, axis))
        if varied := [
            held for held, cells in groups.items() if any(c.column != held for c in cells)
        ]:
            levels = {held: len({cell.column for cell in groups[held]}) for held in varied}
            yield axis, groups[min(varied, key=lambda held: (-levels[held], _conditions(held)))]


def _held(axis: Axis, result: Result) -> Column:
    return result.column._replace(**axis.neutral(result.column))


def _conditions(column: Column) -> int:
    return sum(column._replace(**axis.neutral(column)) != column for axis in AXES)


def _draw(
    canvas: Canvas,
    panel: Axes,
    axis: Axis,
    cells: Sequence[Result],
    labels: Sequence[str],
    spread: Spread,
) -> None:
    ticks = {cell.column: axis.tick(cell) for cell in cells}
    rows = grouped(cells, lambda cell: cell.label)
    for place, label in enumerate(labels):
        if row := rows.get(label):
            x = [list(ticks).index(cell.column) for cell in row]
            side_by_side(canvas, panel, row, x, (place + 0.5) / len(labels), spread)
    held = _held(axis, cells[0])
    title = f"Trained on {cells[0].train_heading}, {held.trained.setting}"
    if held != held.trained:
        title += f". Tested on {held.dataset}, {held.setting}"
    panel.set(title=textwrap.fill(title, 38), xlabel=axis.label, ylabel="Accuracy (%)")
    panel.set_xticks(range(len(ticks)), list(ticks.values()))
    panel.set_xlim(-0.4, len(ticks) - 0.6)
