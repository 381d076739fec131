"""fsbench predict."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fsbench.cli import suite_options as shared
from fsbench.cli.common import Database, Encoding, emit
from fsbench.report.layout import counted
from fsbench.report.render.csv import csv_text
from fsbench.store.connection import database_path


def predict(
    suite: shared.SuiteName,
    method: Annotated[str, Option(help="A method or a variant.")],
    support: Annotated[Path, Option(help="A table of id and label, for the new classes.")],
    out: Annotated[Path, Option(help="The CSV file to write, with id, label and score.")],
    examples: Annotated[
        Path | None, Option(help="The ids to label. [default: all that have no label]")
    ] = None,
    dataset: Annotated[str | None, Option(help="If the suite has several.")] = None,
    plugin: shared.Plugins = None,
    assignments: shared.Assignments = None,
    encoding: Encoding = "utf-8",
    devices: shared.Devices = "auto",
    db: Database = None,
) -> None:
    """Train a method as its suite says, and label nodes or graphs from a few examples."""
    from fsbench.api.predicting import label_examples
    from fsbench.suite.suite import load_suite

    loaded = load_suite(
        suite,
        datasets=[dataset] if dataset else (),
        methods=[method],
        assignments=assignments or (),
        plugins=plugin or (),
    )
    labels, run, accuracy, is_restored = label_examples(
        loaded, support, examples, out, encoding, devices, database_path(db)
    )
    rows = labels.round({"score": 6}).itertuples(index=False)
    emit(csv_text(list(labels), rows), out)
    data = f"{run.source.name} (generated)" if run.source.generated else run.source.name
    typer.echo(
        f"Labelled {counted(len(labels), run.source.task)} with {loaded.entries[0].title}"
        f"{', from saved weights' if is_restored else ''}. As a guide, the same model gets "
        f"{accuracy:.1%} right on the test classes of {data}, {run.setting}."
    )
