"""The figures that can be asked for by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from matplotlib.figure import Figure

from fsbench.errors import UserError
from fsbench.names import resolve
from fsbench.report.figures.accuracy import diversity_figure, sweep_figure
from fsbench.report.figures.curves import curves_figure, latest_with_curves
from fsbench.report.figures.drawing import encode, styled
from fsbench.report.figures.equivariance import equivariance_figure
from fsbench.report.figures.robustness import robustness_figure
from fsbench.report.results import Spread
from fsbench.report.suites import NoResults, default_suite, find_suite


class Plot(NamedTuple):
    title: str
    suite: str | None  # none, if it serves any suite
    draw: Callable[[DuckDBPyConnection, str, Spread], Figure | None]

    @property
    def command(self) -> str:
        return f"fsbench run {self.suite or 'SUITE'}"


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
    "robustness": Plot("Accuracy against test conditions", "robustness", robustness_figure),
    "curves": Plot("Loss and validation accuracy against steps", None, curves_figure),
}


def figure_file(
    connection: DuckDBPyConnection,
    name: str,
    suite: str | None,
    spread: Spread,
    out: Path | None,
    bare: bool = False,
) -> tuple[bytes, Path]:
    """A figure's content and path. `suite` replaces the figure's own."""
    name = resolve(name, FIGURES, "figure")
    out = out or Path(f"{name}.png")
    format = out.suffix.lower().removeprefix(".")
    if format not in ("png", "svg", "pdf"):
        raise UserError(f"A figure's file ends in .png, .svg or .pdf, and {out} does not.")
    plot = FIGURES[name]
    if suite:
        suite = find_suite(connection, suite).suite
    else:
        suite = (
            default_suite(connection, plot.suite) if plot.suite else latest_with_curves(connection)
        )
    with styled():
        if suite and (figure := plot.draw(connection, suite, spread)):
            if bare:
                figure.supxlabel("")
            return encode(figure, format), out
    message = f"Figure '{name}' has no results yet. To fill it: {plot.command}"
    if name == "curves":
        message += ". Stored runs without curves, as the reference's are, need --rerun."
    if name == "robustness":
        message += ", or name a suite that has [test] or `inductive` with --suite."
    raise NoResults(message)
