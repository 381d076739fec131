"""Accuracy against a swept parameter, on validation classes beside test classes."""

import textwrap
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsbench.names import describe_values
from fsbench.report.cells import read_results
from fsbench.report.figures.accuracy import caption
from fsbench.report.figures.drawing import COLUMN, Canvas, shortened
from fsbench.report.results import Result, Spread, grouped, in_column_order

MOST_IN_ONE_COLUMN = 3
MOST_TICKS, ROOM_FOR_TICKS = 12, 22  # the latter in characters


def sweep_figure(
    connection: DuckDBPyConnection,
    suite: str,
    spread: Spread,
    *,
    parameter: str | None = None,
    axis: str | None = None,
) -> Figure | None:
    """For each column and swept parameter, or for that one alone, which `axis` then describes."""
    finished = in_column_order(r for r in read_results(connection, suite) if r.seeds)
    points = [(key, r) for r in finished for key in r.swept if parameter in (None, key)]
    sweeps = grouped(points, lambda point: (point[0], point[1].column))
    if not sweeps:
        return None
    results = [result for result in finished if any(parameter in (None, k) for k in result.swept)]
    is_validated = any(result.validation_by_unit for result in results)
    spread = spread.over_means if is_validated else spread
    sides, columns = 1 + is_validated, 1 if len(sweeps) <= MOST_IN_ONE_COLUMN else 2
    canvas = Canvas(sides * len(sweeps), sides * columns, height=2.1, width=COLUMN * columns)
    for place, ((key, _), sweep) in enumerate(sweeps.items()):
        panels = canvas.panels[sides * place : sides * (place + 1)]
        _draw(canvas, panels, [result for _, result in sweep], key, spread)
        for panel in panels:
            panel.set_xlabel(textwrap.fill(axis or key, 44 // sides))
    advice = "A ring marks the value that validated best. Choose by that, and never by the test."
    lack = "There are no validation classes to choose a value on."
    return canvas.finish(f"{advice if is_validated else lack} {caption(results, spread)}")


def _draw(
    canvas: Canvas, panels: Sequence[Axes], cells: Sequence[Result], key: str, spread: Spread
) -> None:
    """The values stand at even distances, which suits choices and powers of ten alike."""
    *validation, test = panels
    values = sorted({_ordered(cell.swept[key]) for cell in cells})
    for name, row in grouped(cells, lambda cell: _series(cell, key)).items():
        row.sort(key=lambda cell: _ordered(cell.swept[key]))
        x = [values.index(_ordered(cell.swept[key])) for cell in row]
        canvas.line(test, name, x, (r.mean for r in row), (r.spread(spread) for r in row))
        units = [list(cell.validation_by_unit.values()) for cell in row]
        if all(units):
            means = [*map(fmean, units)]
            canvas.line(validation[0], name, x, means, map(spread.of, units))
            best = x[means.index(max(means))], 100 * max(means)
            validation[0].plot(
                *best, "o", color="black", markersize=9, fillstyle="none", clip_on=False
            )

    lines = cells[0].dataset_heading, cells[0].column.setting
    heading = "\n".join(textwrap.fill(line, 46 // len(panels)) for line in lines)
    step = -(-len(values) // MOST_TICKS)
    ticks = [shortened(text, 14) for *_, text in values[::step]]
    is_crowded = len(ticks) * (max(map(len, ticks)) + 1) * len(panels) > 2 * ROOM_FOR_TICKS
    for panel in panels:
        panel.set_title(f"{heading}\n{'Test' if panel is test else 'Validation'} classes")
        panel.set_xticks(range(0, len(values), step), ticks, rotation=90 if is_crowded else 0)
        panel.set_xlim(-0.4, len(values) - 0.6)
    panels[0].set_ylabel("Accuracy (%)")
    for panel in validation:
        panel.sharey(test)
        panel.autoscale(axis="y")
        test.tick_params(labelleft=False)
        if not panel.lines:
            panel.text(0.5, 0.5, "There are none", transform=panel.transAxes, ha="center")


def _series(result: Result, key: str) -> str:
    others = {other: value for other, value in result.swept.items() if other != key}
    return result.entry_title + describe_values(others)


def _ordered(value: Any) -> tuple[bool, float, str]:
    """Numbers by size, and then anything else by its text, which comes last."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return False, value, f"{value:g}"
    return True, 0, str(value).lower() if isinstance(value, bool) else str(value)
