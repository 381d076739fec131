"""fsbench check."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from fsbench.names import resolve


def check(
    target: Annotated[
        str, typer.Argument(metavar="METHOD_OR_FILE", help="A method's name, or a Python file.")
    ],
) -> None:
    """Check that a method keeps the contract that makes its numbers comparable."""
    from fsbench.methods.contract import findings
    from fsbench.methods.registry import available_methods

    path = Path(target).resolve()
    if path.suffix == ".py":
        chosen = [
            m for m in available_methods([path]).values() if m.plugin and m.plugin.path == path
        ]
    else:
        methods = available_methods()
        chosen = [methods[resolve(target, methods, "method")]]
    failed = False
    for method in chosen:
        typer.echo(f"{method.name}, trained briefly on generated data:")
        loaded, sandbox = method.start()
        with sandbox:
            for rule, breach, required in findings(loaded):
                verdict = "FAILED" if required else "note"
                typer.echo(f"  {verdict if breach else 'ok':6}  {rule}")
                if breach:
                    typer.echo(textwrap.indent(breach, " " * 10))
                    failed |= required
    raise typer.Exit(int(failed))
