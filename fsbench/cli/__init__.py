"""The commands: they parse, call and print.

Those that need torch import it themselves, so that the others start at once.
"""

import signal
import sys

import typer

from fsbench.cli import check, data, db, listing, report, run, sql
from fsbench.errors import UserError

app = typer.Typer(
    help="A benchmark for few-shot node and graph classification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(run.run)
app.command()(report.report)
app.command()(report.compare)
app.command()(sql.sql)
app.command()(report.status)
app.command("list")(listing.list_)
app.command()(check.check)
app.add_typer(data.app, name="data")
app.add_typer(db.app, name="db")


def main() -> None:
    # A batch system's SIGTERM is handled as Ctrl-C is, and both end with code 130.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="fsbench")
    except UserError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
