"""One panel for each cell of a table, at the width of a paper's column."""

import textwrap
from collections.abc import Sequence

from fsbench.report.figures.drawing import COLUMN, Canvas
from fsbench.report.layout import counted
from fsbench.report.mixing import Mixing
from fsbench.report.results import Result
from fsbench.report.tables.notes import dataset_notes, parameter_notes

MOST_IN_ONE_COLUMN, MOST_PANELS = 2, 8


def panel_per_cell(
    cells: Sequence[Result], among: Sequence[Result], saved: str, height: float
) -> tuple[Canvas, list[str]]:
    """Titled panels for the first of the cells that `saved` something, and notes for a caption."""
    shown = cells[:MOST_PANELS]
    columns = 1 if len(shown) <= MOST_IN_ONE_COLUMN else 2
    canvas = Canvas(len(shown), columns, height, width=COLUMN * columns)
    for panel, cell in zip(canvas.panels, shown, strict=True):
        lines = cell.title, f"{cell.dataset_heading}, {cell.column.setting}"
        panel.set_title("\n".join(textwrap.fill(line, 30) for line in lines))
    notes = [*Mixing(shown).notes(marked=False), *dataset_notes(shown), *parameter_notes(shown)]
    drawn = {cell.title for cell in cells}
    if absent := dict.fromkeys(r.title for r in among if r.seeds and r.title not in drawn):
        notes.append(f"No {saved} are saved for {', '.join(absent)}.")
    if more := len(cells) - len(shown):
        notes.append(
            f"Left out for lack of room: {counted(more, 'panel')}. Choose with --dataset, "
            "--method, --way and --shot."
        )
    return canvas, notes
