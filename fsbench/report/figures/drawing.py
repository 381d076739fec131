"""The look that all figures share."""

import io
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ too.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"
MARKERS = "osD^vPX<>p*"
COLUMN = 3.3  # inches, in a paper with two
CAPTION_LINE, LEGEND_LINE = 0.12, 0.2
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "axes.axisbelow": True,
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "fsbench",
}


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(STYLE):
        yield


class Canvas:
    """Panels in which a series keeps its colour and marker, over one legend and a caption."""

    def __init__(
        self, panels: int, per_row: int = 3, height: float = 2.7, width: float | None = None
    ) -> None:
        """`height` is a row's, and `width` the whole figure's, in inches."""
        columns = min(panels, per_row)
        rows = -(-panels // columns)
        size = width or COLUMN * columns, height * rows
        self.figure = Figure(figsize=size, layout="constrained")
        self.panels: list[Axes] = [
            self.figure.add_subplot(rows, columns, i + 1) for i in range(panels)
        ]
        self._series: dict[str, Any] = {}

    def line(
        self,
        panel: Axes,
        name: str,
        x: Sequence[float],
        means: Iterable[float | None],
        spreads: Iterable[float | None] = (),
        *,
        dashed: bool = False,
    ) -> None:
        """Means and spreads are fractions, and are drawn in per cent."""
        index = [*self._series, name].index(name)
        self._series[name] = panel.errorbar(
            x,
            100 * np.array([*means], float),
            100 * np.array([*spreads] or np.nan, float),
            color=COLOURS[index % len(COLOURS)],
            marker=MARKERS[index % len(MARKERS)],
            linestyle="--" if dashed else "-",
            markersize=4,
            linewidth=1.2,
            elinewidth=0.7,
            capsize=2,
        )

    def trace(self, panel: Axes, name: str, x: Sequence[float], y: np.ndarray) -> str:
        """One of a series' many thin lines. Returns its colour."""
        index = [*self._series, name].index(name)
        [self._series[name]] = panel.plot(
            x,
            y,
            color=(colour := COLOURS[index % len(COLOURS)]),
            marker=MARKERS[index % len(MARKERS)],
            markersize=2,
            linewidth=0.8,
        )
        return colour

    def finish(self, caption: str) -> Figure:
        figure, width = self.figure, self.figure.get_figwidth()
        if self._series:
            names = [textwrap.fill(name, int(width * 14)) for name in self._series]
            columns = max(int(width * 14 / (max(map(len, names)) + 8)), 1)
            handles = list(self._series.values())
            figure.legend(handles, names, loc="outside upper center", ncols=columns, frameon=False)
            lines = -(-len(names) // columns) + "".join(names).count("\n")
            _lengthen(figure, LEGEND_LINE * lines)
        set_caption(figure, caption)
        return figure


def set_caption(figure: Figure, caption: str) -> None:
    """The figure grows or shrinks with it, so that the panels keep their size."""
    lines = textwrap.wrap(caption, int(figure.get_figwidth() * 17))
    _lengthen(figure, CAPTION_LINE * (len(lines) - len(figure.get_supxlabel().splitlines())))
    figure.supxlabel("\n".join(lines), fontsize=7, color="#444444")


def _lengthen(figure: Figure, inches: float) -> None:
    figure.set_figheight(figure.get_figheight() + inches)


def shortened(name: str, most: int = 22) -> str:
    return name if len(name) <= most else f"{name[: most - 1]}…"


def encode(figure: Figure, format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=300 if figure.get_figwidth() <= COLUMN else 200)
    return content.getvalue()
