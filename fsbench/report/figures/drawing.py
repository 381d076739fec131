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
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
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

    def __init__(self, panels: int, per_row: int = 3, height: float = 2.7) -> None:
        columns = min(panels, per_row)
        rows = -(-panels // columns)
        size = max(3.3 * columns, 5.5), height * rows + 0.9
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
            columns = max(int(width * 11 / (max(map(len, self._series)) + 6)), 1)
            handles, names = list(self._series.values()), list(self._series)
            figure.legend(handles, names, loc="outside upper center", ncols=columns, frameon=False)
        figure.supxlabel(textwrap.fill(caption, int(width * 17)), fontsize=7, color="#444444")
        return figure


def encode(figure: Figure, format: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=format, dpi=200)
    return content.getvalue()
