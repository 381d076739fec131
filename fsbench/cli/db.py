"""fsbench db."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from fsbench.cli.common import Database
from fsbench.report.layout import counted
from fsbench.store import transfer
from fsbench.store.connection import database_path

app = typer.Typer(help="Move results between databases.", no_args_is_help=True)


@app.command()
def export(folder: Path, db: Database = None) -> None:
    """Write every table to a folder, as Parquet."""
    typer.echo(
        f"Exported {counted(transfer.export(database_path(db), folder), 'run')} to {folder}."
    )


@app.command("import")
def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(help="Exported folders, other databases, or `reference` for our results."),
    ],
    db: Database = None,
) -> None:
    """Add the runs of exports or of other databases. A stored result is never replaced."""
    for path in paths:
        added, present, conflicts, beside, trials = transfer.import_from(database_path(db), path)
        typer.echo(f"{path}: {counted(added, 'run')} added, {present:,} already stored.")
        if trials:
            typer.echo(f"{path}: {counted(trials, 'trial')} added.")
        if conflicts:
            typer.echo(
                f"{path} has another result for {counted(len(conflicts), 'stored run')}. "
                f"The stored results stay: {', '.join(conflicts)}",
                err=True,
            )
        for suite in beside:
            typer.echo(
                f"{path} has a suite that differs from the stored one of its name. Both are kept: "
                f"fsbench report --suite {shlex.quote(suite)}",
                err=True,
            )
