"""Accuracy on training-class episodes whose embeddings are moved, and blurred with noise."""

from statistics import mean

from duckdb import DuckDBPyConnection
from matplotlib.figure import Figure

from fsbench.report.figures.drawing import Canvas
from fsbench.report.layout import counted
from fsbench.report.measurements import read_measurements
from fsbench.report.results import Spread, grouped

MOTIONS = "before", "after"


def equivariance_figure(
    connection: DuckDBPyConnection, suite: str, spread: Spread
) -> Figure | None:
    figures = read_measurements(connection, suite, "equivariance")
    if not figures:
        return None
    spread = spread.over_means
    settings = grouped(figures, lambda f: f"{f.dataset_title}, {f.way}-way {f.shot}-shot")
    canvas = Canvas(len(MOTIONS) * len(settings), per_row=len(MOTIONS), height=2.9)
    panels = iter(canvas.panels)
    for heading, of_setting in settings.items():
        for motion in MOTIONS:
            panel = next(panels)
            shown = [f for f in of_setting if f.setting["motion"] in ("none", motion)]
            shown.sort(key=lambda f: (f.setting["motion"] != "none", f.setting["noise"]))
            for title, row in grouped(shown, lambda figure: figure.title).items():
                values = [figure.values for figure in row]
                canvas.line(
                    panel, title, range(len(row)), map(mean, values), map(spread.of, values)
                )
            noises = [f"{figure.setting['noise']:g}" for figure in row[1:]]
            panel.set_xticks(range(len(row)), ["not\nmoved", *noises])
            panel.set_title(f"{heading}\nmoved {motion} the normalisation")
            panel.set(xlabel="Noise, in multiples of the spread", ylabel="Accuracy (%)")
        panel.sharey(canvas.panels[canvas.panels.index(panel) - 1])
        panel.autoscale()
    seeds = counted(max(len(figure.values) for figure in figures), "run")
    return canvas.finish(
        "Training-class episodes, each moved by a random rotation or reflection and a shift. "
        f"Bars are ± {spread.meaning('run')}, with n = {seeds}."
    )
