"""fsbench check."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from fsbench.errors import UserError, warn_once
from fsbench.names import resolve

if TYPE_CHECKING:
    from fsbench.methods.registry import Registered


def check(
    target: Annotated[
        str | None, Argument(metavar="METHOD_OR_FILE", help="A method's name, or a Python file.")
    ] = None,
    every: Annotated[bool, Option("--all", help="Check every installed method.")] = False,
    devices: Annotated[str, Option(help="cpu, cuda, or a list such as cuda:0,cuda:1.")] = "cpu",
) -> None:
    """Check that a method keeps the contract that makes its numbers comparable."""
    if every == (target is not None):
        raise UserError("Name one method or file, or else give --all.")
    from fsbench.runner.devices import parse_devices

    checked = [(method, device) for device in parse_devices(devices) for method in _chosen(target)]
    failed = [method.name for method, device in checked if not _passes(method, device)]
    if every:
        summary = f"{len(checked) - len(failed)} of {len(checked)} passed."
        typer.echo(f"{summary} Failed: {', '.join(failed)}." if failed else summary)
    raise typer.Exit(1 if failed else 0)


def _chosen(target: str | None) -> list["Registered"]:
    from fsbench.methods.registry import available_methods

    if target is None:
        return list(available_methods().values())
    path = Path(target).resolve()
    if path.suffix == ".py":
        return [m for m in available_methods([path]).values() if m.plugin and m.plugin.path == path]
    methods = available_methods()
    return [methods[resolve(target, methods, "method")]]


def _passes(method: "Registered", device: str) -> bool:
    import torch

    from fsbench.methods.contract import findings
    from fsbench.methods.determinism import repeatable

    where = "" if device == "cpu" else f", on {device}"
    typer.echo(f"{method.name}, trained briefly on generated data{where}:")
    (loaded, sandbox), place, passed = method.start(), torch.device(device), True
    with sandbox, repeatable(place, lambda text: warn_once(f"{method.name}: {text}")):
        for rule, breach, required in findings(loaded, place):
            verdict = "FAILED" if required else "note"
            typer.echo(f"  {verdict if breach else 'ok':6}  {rule}")
            if breach:
                typer.echo(textwrap.indent(breach, " " * 10))
                passed &= not required
    return passed
