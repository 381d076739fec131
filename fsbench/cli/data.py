"""fsbench data."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated

import typer

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset
from fsbench.data.description import description
from fsbench.data.download import how_to_add
from fsbench.data.source import Source
from fsbench.errors import DataError
from fsbench.names import resolve, resolve_all
from fsbench.report.layout import counted
from fsbench.suite.locate import shipped_suites

app = typer.Typer(help="Download, verify and describe datasets.", no_args_is_help=True)
BuiltInNames = Annotated[list[str] | None, typer.Argument(help="Built-in datasets. [default: all]")]


@app.command()
def fetch(names: BuiltInNames = None) -> None:
    """Download datasets ahead of time."""
    _load_each(_sources(names))


@app.command()
def verify(names: BuiltInNames = None) -> None:
    """Check the files on disk against their checksums and counts. Nothing is downloaded."""
    sources = _sources(names)
    absent = [source for source in sources if not source.on_disk]
    for source in absent:
        missing = [file for file in source.files if not file.path.exists()]
        hint = f" To add it:{how_to_add(missing)}" if names else ""
        typer.echo(
            f"{source.name}: not on disk, for lack of {counted(len(missing), 'file')}.{hint}"
        )
    _load_each(source for source in sources if source not in absent)
    if absent and names:
        raise typer.Exit(1)


@app.command()
def describe(
    target: Annotated[str, typer.Argument(metavar="SUITE_OR_NAME", help="A suite or a dataset.")],
) -> None:
    """Print counts, class sizes, the split, what was dropped, and the largest way and shot."""
    from fsbench.suite.sources import suite_sources

    if not Path(target).suffix and not Path(target).is_file():
        target = resolve(target, [*CATALOGUE, *shipped_suites()], "dataset or suite")
    sources = [CATALOGUE[target]] if target in CATALOGUE else suite_sources(target).values()
    _load_each(sources, description)


def _sources(names: list[str] | None) -> list[Source]:
    real = [name for name, source in CATALOGUE.items() if source.files]
    return [CATALOGUE[name] for name in resolve_all(names or real, CATALOGUE, "dataset")]


def _verdict(source: Source, dataset: Dataset) -> str:
    return f"{source.name}: ok, {dataset.counts}"


def _load_each(
    sources: Iterable[Source], tell: Callable[[Source, Dataset], str] = _verdict
) -> None:
    failed = False
    for source in sources:
        try:
            typer.echo(tell(source, source.load()))
        except DataError as error:
            typer.echo(error, err=True)
            failed = True
    if failed:
        raise typer.Exit(1)
