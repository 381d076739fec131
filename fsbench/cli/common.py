"""Options and output that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from fsbench.errors import UserError

Database = Annotated[
    Path | None,
    typer.Option("--db", help="The database. [default: FSBENCH_DB, or results/fsbench.duckdb]"),
]
Encoding = Annotated[str, typer.Option(help="Of text files. Excel on Windows saves cp1252.")]


def emit(text: str, out: Path | None) -> None:
    if out is None:
        typer.echo(text)
    else:
        save(f"{text}\n".encode(), out)


def save(content: bytes, out: Path) -> None:
    try:
        if out.is_file() and _is_database(out):
            raise UserError(f"{out} is a database, and is not overwritten. Name another file.")
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(content)
    except OSError as error:
        raise UserError(f"{out} cannot be written: {error.strerror}.") from error
    typer.echo(f"Wrote {out}", err=True)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(12).endswith(b"DUCK")
