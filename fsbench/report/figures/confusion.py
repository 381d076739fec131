"""Which test classes are taken for which, from saved predictions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from fsbench.report.cells import read_results
from fsbench.report.figures.drawing import shortened
from fsbench.report.figures.panels import panel_per_cell
from fsbench.report.results import Spread, grouped, in_column_order

COUNTS = """
    SELECT group_id, label, predicted, count(*) FROM predictions JOIN runs USING (run_id)
    WHERE run_id IN (SELECT run_id FROM suite_runs WHERE suite = ?) GROUP BY ALL
"""
MOST_CLASSES, MOST_WITH_NUMBERS = 16, 10
Confusion = Counter[tuple[str, str]]  # queries, by true and predicted class


def confusion_figure(connection: DuckDBPyConnection, suite: str, spread: Spread) -> Figure | None:
    stored = grouped(connection.execute(COUNTS, [suite]).fetchall(), lambda row: row[0])
    results = in_column_order(read_results(connection, suite))
    cells = [result for result in results if stored.keys() & result.group_ids]
    if not cells:
        return None
    confusions: list[Confusion] = [Counter() for _ in cells]
    by_dataset: dict[str, Confusion] = {}
    for cell, confusion in zip(cells, confusions, strict=True):
        for _, label, predicted, count in (r for g in cell.group_ids for r in stored.get(g, ())):
            confusion[label, predicted] += count
        by_dataset.setdefault(cell.column.dataset, Counter()).update(confusion)

    canvas, notes = panel_per_cell(cells, results, "predictions", height=2.7)
    for panel, cell, confusion in zip(canvas.panels, cells, confusions, strict=False):
        _draw(panel, confusion, _most_mistaken(by_dataset[cell.column.dataset]))
    caption = [
        "Each row shares out one class's queries, over all test episodes that were saved. Two "
        "classes can be confused only in episodes that hold both."
    ]
    for name, confusion in by_dataset.items():
        if (count := len({label for label, _ in confusion})) > MOST_CLASSES:
            caption.append(
                f"Of the {count} test classes of {name}, these {MOST_CLASSES} have most mistakes."
            )
    return canvas.finish(" ".join([*caption, *notes]))


def _most_mistaken(confusion: Confusion) -> list[str]:
    """By name, with numbers in their order."""
    mistakes: Counter[str] = Counter()
    for (label, predicted), count in sorted(confusion.items()):
        mistakes[label] += count if label != predicted else 0
    names = [name for name, _ in mistakes.most_common(MOST_CLASSES)]
    return sorted(names, key=lambda name: (len(name) if name.isdigit() else 0, name))


def _draw(panel: Axes, confusion: Confusion, classes: Sequence[str]) -> None:
    queries: Counter[str] = Counter()
    for (label, _), count in confusion.items():
        queries[label] += count
    shares = np.array([[confusion[a, b] / (queries[a] or 1) for b in classes] for a in classes])
    # On a linear scale the diagonal would leave every mistake white.
    image = panel.pcolormesh(100 * shares, cmap="Greys", norm=PowerNorm(0.5, 0, 100))
    panel.figure.colorbar(image, ticks=[0, 5, 20, 50, 100], label="Queries (%)", aspect=30)
    if len(classes) <= MOST_WITH_NUMBERS and max(map(len, classes)) * len(classes) <= 140:
        for (row, column), share in np.ndenumerate(shares):
            colour, place = "white" if share > 0.3 else "black", (column + 0.5, row + 0.5)
            panel.text(*place, f"{100 * share:.0f}", color=colour, size=6, ha="center", va="center")
    # Long names would take the whole column, so a letter stands for each below.
    letters = [chr(ord("a") + place) for place in range(len(classes))]
    names = [f"{shortened(name, 18)}  {key}" for name, key in zip(classes, letters, strict=True)]
    centres = np.arange(len(classes)) + 0.5
    panel.set_xticks(centres, letters)
    panel.set_yticks(centres, names)
    panel.tick_params(labelsize=7, length=0)
    panel.set(xlabel="Predicted class", ylim=(len(classes), 0))
    panel.spines[:].set_visible(True)
    panel.grid(False)
