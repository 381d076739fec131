"""fsbench report, compare and status."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fsbench.cli.common import Database, emit, save
from fsbench.errors import UserError
from fsbench.report.compare import comparison_table
from fsbench.report.filters import Filter, filter_blamed, narrow
from fsbench.report.layout import Request
from fsbench.report.render.formats import Format, render
from fsbench.report.results import Spread
from fsbench.report.status import status_text
from fsbench.report.tables.catalogue import all_tables, chosen_table
from fsbench.store.connection import database_path
from fsbench.store.database import reading
from fsbench.store.spool import left_aside

FormatOption = Annotated[
    Format | None,
    Option(case_sensitive=False, help="[default: by the extension of --out, or text]"),
]
Out = Annotated[Path | None, Option(help="Write to this file.")]
ONLY = "Show only these. Repeatable."


class Selection(StrEnum):
    validation = "validation"


Select = Annotated[
    Selection | None,
    Option(case_sensitive=False, help="Take the best of each sweep on validation classes."),
]


def report(
    table: Annotated[str | None, Option(help="A table's number or name.")] = None,
    suite: Annotated[str | None, Option(help="A suite's name or file.")] = None,
    figure: Annotated[str | None, Option(help="A figure, saved as PNG, SVG or PDF.")] = None,
    format: FormatOption = None,
    published: Annotated[bool, Option("--published", help="Add the papers' figures.")] = False,
    spread: Annotated[Spread, Option(case_sensitive=False, help="What ± is.")] = Spread.seeds,
    select: Select = None,
    against: Annotated[
        str | None, Option(help="Mark the cells that differ significantly from this row's.")
    ] = None,
    dataset: Annotated[list[str] | None, Option(help=ONLY)] = None,
    method: Annotated[list[str] | None, Option(help=ONLY)] = None,
    way: Annotated[list[int] | None, Option(min=2, max=10**6, help=ONLY)] = None,
    shot: Annotated[list[int] | None, Option(min=1, max=10**6, help=ONLY)] = None,
    bare: Annotated[bool, Option("--bare", help="Leave out the title and the notes.")] = False,
    out: Out = None,
    db: Database = None,
) -> None:
    """Print a table or draw a figure. With neither named, print every table that has results."""
    if figure and (table or against):
        raise UserError("Give --figure alone, without --table or --against.")
    if bare and not (table or suite or figure):
        raise UserError("--bare is for one table or figure. Give --table, --suite or --figure.")
    format = Format.text if figure else Format.of(out, format)
    with reading(database_path(db)) as connection:
        only = narrow(connection, Filter(dataset or (), method or (), way or (), shot or ()))
        request = Request(spread, published, bool(select), only, against)
        with filter_blamed(only):
            if figure:
                from fsbench.report.figures.catalogue import figure_file

                save(*figure_file(connection, figure, suite, spread, out, bare))
            elif table or suite:
                one = chosen_table(connection, table, suite, request)
                emit(render([replace(one, bare=bare)], format), out)
            elif format == Format.html:
                from fsbench.report.overview import overview_page

                emit(overview_page(connection, request), out)
            else:
                emit(render(all_tables(connection, request), format), out)


def compare(
    first: Annotated[str, Argument(metavar="A", help="A method, a variant or a row of a sweep.")],
    second: Annotated[str, Argument(metavar="B")],
    suite: Annotated[str | None, Option(help="Look in this suite alone.")] = None,
    select: Select = None,
    format: FormatOption = None,
    out: Out = None,
    db: Database = None,
) -> None:
    """The paired difference A - B in each cell, with its interval and p-value."""
    format = Format.of(out, format)
    with reading(database_path(db)) as connection:
        table = comparison_table(connection, first, second, suite, bool(select))
    emit(render([table], format), out)


def status(db: Database = None) -> None:
    """Done, skipped and failed runs per suite, and each failure's cause."""
    with reading(database_path(db)) as connection:
        typer.echo(status_text(connection))
    for file in left_aside(database_path(db)):
        typer.echo(f"\n{file} could not be stored. Repeat its suite, and then delete the file.")
