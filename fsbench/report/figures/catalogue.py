"""The figures that can be asked for by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from matplotlib.figure import Figure

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.report.figures.accuracy import diversity_figure
from fsbench.report.figures.confusion import confusion_figure
from fsbench.report.figures.curves import curves_figure
from fsbench.report.figures.drawing import encode, set_caption, styled
from fsbench.report.figures.embedding import embedding_figure
from fsbench.report.figures.equivariance import equivariance_figure
from fsbench.report.figures.robustness import robustness_figure
from fsbench.report.figures.sweep import sweep_figure
from fsbench.report.results import Spread
from fsbench.report.suites import NoResults, default_suite, find_suite
from fsbench.store.origins import read_origins


class Plot(NamedTuple):
    title: str
    suite: str | None  # none, if it serves any suite
    draw: Callable[[DuckDBPyConnection, str, Spread], Figure | None]
    advice: str = ""  # what follows the command that fills it

    def command(self, suite: str | None = None) -> str:
        return f"fsbench run {self.suite or suite or 'SUITE'}"


FIGURES = {
    "diversity": Plot("Accuracy against availability", "diversity", diversity_figure),
    "gamma": Plot(
        "TEG against its loss weight",
        "teg-gamma",
        partial(sweep_figure, parameter="gamma", axis="γ, the weight of the task loss"),
    ),
    "equivariance": Plot("TEG under motion and noise", "teg-equivariance", equivariance_figure),
    "ablation": Plot(
        "FAITH and its ablations",
        "faith-ablation",
        partial(sweep_figure, parameter="support_tasks", axis="Support tasks, P"),
    ),
    "queries": Plot(
        "Accuracy against training queries",
        "faith-queries",
        partial(sweep_figure, parameter="train_query", axis="Training queries per class"),
    ),
    "robustness": Plot(
        "Accuracy against test conditions",
        "robustness",
        robustness_figure,
        ", or name a suite that has [test] or `inductive` with --suite.",
    ),
    "curves": Plot(
        "Loss and validation accuracy against steps",
        None,
        curves_figure,
        ". Stored runs without curves, as those of the first release are, need --rerun.",
    ),
    "sweep": Plot(
        "Accuracy against swept parameters",
        None,
        sweep_figure,
        ", with a list of values for some parameter, as in --set 'teg.gamma=[0.25, 0.5, 0.75]'.",
    ),
    "confusion": Plot("Confused classes", None, confusion_figure, " --save predictions"),
    "embedding": Plot("Test classes' embeddings", None, embedding_figure, " --save embeddings"),
}


def figure_file(
    connection: DuckDBPyConnection,
    name: str,
    suite: str | None,
    spread: Spread,
    out: Path | None,
    bare: bool = False,
) -> tuple[bytes, Path]:
    """A figure's content and path. Without `suite`, it is of its own or the latest that has it."""
    name = resolve(name, FIGURES, "figure")
    out = out or Path(f"{name}.png")
    format = out.suffix.lower().removeprefix(".")
    if format not in ("png", "svg", "pdf"):
        raise UserError(f"A figure's file ends in .png, .svg or .pdf, and {out} does not.")
    plot = FIGURES[name]
    if suite:
        suites = [find_suite(connection, suite).suite]
    elif plot.suite:
        suites = [default_suite(connection, plot.suite)]
    else:
        suites = [origin.suite for origin in read_origins(connection)]
    with styled():
        for figure in filter(None, (plot.draw(connection, one, spread) for one in suites)):
            if bare:
                set_caption(figure, "")
            return encode(figure, format), out
    command = plot.command(suite)
    raise NoResults(f"Figure '{name}' has no results yet. To fill it: {command}{plot.advice}")
