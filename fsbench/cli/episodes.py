"""fsbench episodes."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fsbench.cli import suite_options as shared
from fsbench.cli.common import Database, Encoding
from fsbench.report.layout import counted
from fsbench.report.render.text import render_text
from fsbench.store.connection import database_path

app = typer.Typer(help="For a method that is not a plug-in.", no_args_is_help=True)


@app.command()
def export(
    suite: shared.SuiteName,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    dataset: shared.Datasets = None,
    seeds: shared.Seeds = None,
) -> None:
    """Write the data, the training labels and the episodes, without the test's answers."""
    from fsbench.exchange.export import export_episodes
    from fsbench.suite.suite import load_suite

    count = export_episodes(load_suite(suite, datasets=dataset or (), seeds=seeds), folder)
    typer.echo(f"Wrote {counted(count, 'task')}. Read {folder / 'README.md'} first.", err=True)


@app.command()
def score(
    suite: shared.SuiteName,
    file: Annotated[Path, Argument(help="The predictions, as Parquet or CSV.")],
    name: Annotated[str, Option(help="The row's name in tables.")],
    dataset: shared.Datasets = None,
    seeds: shared.Seeds = None,
    encoding: Encoding = "utf-8",
    db: Database = None,
) -> None:
    """Store predictions for exported episodes as an unverified row of the suite."""
    from fsbench.exchange.predictions import Predictions
    from fsbench.exchange.scoring import score_predictions
    from fsbench.suite.suite import load_suite

    predictions = Predictions(file, encoding)
    loaded = load_suite(suite, datasets=dataset or (), seeds=seeds)
    typer.echo(render_text(score_predictions(loaded, predictions, name, database_path(db))))
