"""fsbench data."""

from collections.abc import Iterable
from typing import Annotated

import typer

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.source import Source
from fsbench.errors import DataError
from fsbench.names import resolve_all

app = typer.Typer(help="Download, verify and describe datasets.", no_args_is_help=True)
Names = Annotated[list[str] | None, typer.Argument(help="Built-in datasets. [default: all]")]


@app.command()
def fetch(names: Names = None) -> None:
    """Download datasets ahead of time."""
    _load_each(_sources(names))


@app.command()
def verify(names: Names = None) -> None:
    """Check the files on disk against their checksums and counts. Nothing is downloaded."""
    sources = _sources(names)
    absent = [source for source in sources if not source.on_disk]
    for source in absent:
        missing = ", ".join(str(file.path) for file in source.files if not file.path.exists())
        typer.echo(f"{source.name}: not on disk, for lack of {missing}")
    _load_each(source for source in sources if source not in absent)
    if absent and names:
        raise typer.Exit(1)


def _sources(names: list[str] | None) -> list[Source]:
    real = [name for name, source in CATALOGUE.items() if source.files]
    return [CATALOGUE[name] for name in resolve_all(names or real, CATALOGUE, "dataset")]


def _load_each(sources: Iterable[Source]) -> None:
    failed = False
    for source in sources:
        try:
            typer.echo(f"{source.name}: ok, {source.load().counts}")
        except DataError as error:
            typer.echo(error, err=True)
            failed = True
    if failed:
        raise typer.Exit(1)
