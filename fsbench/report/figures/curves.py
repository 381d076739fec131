"""Training loss and validation accuracy against steps, for each row and dataset of a suite."""

from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fsbench.report.cells import read_results
from fsbench.report.figures.drawing import Canvas
from fsbench.report.layout import counted
from fsbench.report.results import Spread, grouped, in_column_order

CURVES = """
    SELECT group_id, name, kept_step, list(step ORDER BY step), list(value ORDER BY step)
    FROM runs JOIN curves USING (fit_id)
    WHERE run_id IN (SELECT run_id FROM suite_runs WHERE suite = ?)
        AND name IN ('loss', 'validation_accuracy')
    GROUP BY group_id, name, seed, kept_step ORDER BY seed
"""
MOST_PAIRS = 48


class Curve(NamedTuple):
    group_id: str
    name: str
    kept_step: int | None
    steps: list[int]
    values: list[float]


def curves_figure(connection: DuckDBPyConnection, suite: str, spread: Spread) -> Figure | None:
    """A pair of panels for each row and dataset, with a line for each seed."""
    stored = (Curve(*row) for row in connection.execute(CURVES, [suite]).fetchall())
    curves = grouped(stored, lambda curve: curve.group_id)
    results = in_column_order(read_results(connection, suite))
    with_curves = (result for result in results if curves.keys() & result.group_ids)
    # Cells that differ only in their test have the same curves.
    by_fits = grouped(with_curves, lambda cell: (cell.label, cell.column.trained))
    cells = [max(group, key=lambda cell: cell.runs) for group in by_fits.values()]
    pairs = list(grouped(cells, lambda cell: (cell.column.trained.dataset, cell.label)).values())
    if not pairs:
        return None
    shown = pairs[:MOST_PAIRS]
    canvas = Canvas(2 * len(shown), per_row=2 if len(shown) <= 3 else 4, height=2.3)
    for row, losses, accuracies in zip(shown, canvas.panels[::2], canvas.panels[1::2], strict=True):
        for cell in row:
            for curve in (one for group in cell.group_ids for one in curves.get(group, ())):
                panel, scale = (losses, 1) if curve.name == "loss" else (accuracies, 100)
                _draw(canvas, panel, cell.column.trained.setting, curve, scale)
        heading = f"{row[0].title}\n{row[0].train_heading}"
        accuracies.sharex(losses)
        _label(losses, heading, "Training loss", "No loss was logged")
        _label(
            accuracies,
            heading,
            "Validation accuracy (%)",
            "No validation: the last\nweights were tested",
        )
    caption = (
        f"The suite {suite}, with a line for each run that has curves. A loss is the mean since "
        "the point before. A dotted line and a ring mark the step that validated best, whose "
        "weights were tested."
    )
    if not all(np.isfinite(curve.values).all() for group in curves.values() for curve in group):
        caption += " A cross at the top marks a value that is NaN or infinite."
    drawn = {cell.title for cell in cells}
    if absent := dict.fromkeys(r.title for r in results if r.seeds and r.title not in drawn):
        caption += f" No loss or validation accuracy is stored for {', '.join(absent)}."
    if len(pairs) > len(shown):
        caption += (
            f" Left out for lack of room: the last {counted(len(pairs) - len(shown), 'row')}."
        )
    return canvas.finish(caption)


def _draw(canvas: Canvas, panel: Axes, series: str, curve: Curve, scale: int) -> None:
    values = scale * np.array(curve.values)
    colour = canvas.trace(panel, series, curve.steps, values)
    if not (finite := np.isfinite(values)).all():
        # A line leaves such points out, and they are what a reader is looking for.
        steps, top = np.array(curve.steps)[~finite], panel.get_xaxis_transform()
        panel.plot(steps, np.ones(len(steps)), "x", color=colour, transform=top, clip_on=False)
    if curve.kept_step is not None:
        panel.axvline(curve.kept_step, color=colour, linestyle=":", linewidth=0.8)
        kept = values[np.array(curve.steps) == curve.kept_step]
        panel.plot([curve.kept_step] * len(kept), kept, "o", color=colour, markerfacecolor="white")


def _label(panel: Axes, heading: str, quantity: str, if_empty: str) -> None:
    panel.set(title=heading, xlabel="Step", ylabel=quantity)
    panel.locator_params("x", integer=True, nbins=5)
    if not panel.lines:
        panel.set_yticks([])
        panel.grid(False)
        panel.text(0.5, 0.5, if_empty, transform=panel.transAxes, ha="center", va="center")
