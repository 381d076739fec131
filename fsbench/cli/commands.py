"""The commands. Those that need torch import it themselves, so that the others start at once."""

import typer

from fsbench.cli import check, data, db, episodes, listing, predict, report, run, sql, tune

app = typer.Typer(
    help="A benchmark for few-shot node and graph classification.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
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
