"""The commands. Those that need torch import it themselves, so that the others start at once."""

from importlib.metadata import version
from typing import Annotated

import typer

from fsbench.cli import check, data, db, episodes, listing, predict, report, run, sql, tune

app = typer.Typer(
    help="A benchmark for few-shot node and graph classification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fsbench {version('fsbench')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


app.command()(run.run)
app.command()(tune.tune)
app.command()(predict.predict)
app.command()(report.report)
app.command()(report.compare)
app.command()(sql.sql)
app.command()(report.status)
app.command("list")(listing.list_)
app.command()(check.check)
app.add_typer(data.app, name="data")
app.add_typer(episodes.app, name="episodes")
app.add_typer(db.app, name="db")
