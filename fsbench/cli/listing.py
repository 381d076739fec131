"""fsbench list."""

import textwrap
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer
from tabulate import tabulate

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.folders import data_folder
from fsbench.errors import UserError
from fsbench.names import spell_values
from fsbench.report.tables.catalogue import LAYOUTS
from fsbench.search import Range
from fsbench.suite.locate import read_toml, shipped_suites

if TYPE_CHECKING:
    from fsbench.methods.registry import Registered


class Kind(StrEnum):
    methods = "methods"
    datasets = "datasets"
    suites = "suites"
    tables = "tables"


def list_(kind: Annotated[Kind, typer.Argument(case_sensitive=False)]) -> None:
    """List the methods, datasets, suites or tables that exist."""
    listings = {"methods": _methods, "datasets": _datasets, "suites": _suites, "tables": _tables}
    typer.echo(listings[kind]())


def _methods() -> str:
    from fsbench.methods.registry import available_methods

    entries = []
    for name, registered in available_methods().items():
        method = registered.load()
        flags = {
            f"{method.task} task": True,
            "transductive": method.transductive,
            "control": method.control,
            "uses no training labels": not method.uses_labels,
        }
        details = method.citation, spell_values(method.Params().model_dump()), _searched(registered)
        lines = [textwrap.indent(textwrap.fill(text, 76), "    ") for text in details if text]
        entries.append("\n".join([f"{name} ({', '.join(filter(flags.get, flags))})", *lines]))
    return "\n\n".join(entries)


def _searched(method: "Registered") -> str:
    from fsbench.tuning.space import own_space

    try:
        space = own_space(method)
    except UserError as error:  # which stops only its tuning
        return str(error)
    parts = (
        f"{key} {values if isinstance(values, Range) else ' or '.join(map(str, values))}"
        for key, values in space.items()
    )
    return f"Tuned over: {'; '.join(parts)}" if space else ""


def _datasets() -> str:
    rows = [
        (name, s.task, "generated" if s.generated else "yes" if s.on_disk else "no", s.credit)
        for name, s in CATALOGUE.items()
    ]
    table = tabulate(rows, ["dataset", "task", "on disk", "credit"], maxcolwidths=[None] * 3 + [40])
    return f"{table}\n\nData folder: {data_folder()}"


def _suites() -> str:
    # A description in a file of tuned values would replace that of a suite which extends it.
    rows = [
        (name, read_toml(path).get("description", "Tuned values, for `extends`"))
        for name, path in shipped_suites().items()
    ]
    return str(tabulate(rows, ["suite", "description"], maxcolwidths=[None, 60]))


def _tables() -> str:
    from fsbench.report.figures.catalogue import FIGURES

    rows = [(f"--table {' | '.join(one.names)}", one.title, one.command) for one in LAYOUTS]
    rows += [(f"--figure {name}", f.title, f.command()) for name, f in FIGURES.items()]
    return str(
        tabulate(rows, ["fsbench report", "shows", "filled by"], maxcolwidths=[None, 24, 29])
    )
