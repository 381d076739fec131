"""What `run` and `tune` share: choosing from a suite, and saying where the work is done."""

import traceback
from bdb import BdbQuit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fsbench.cli.interrupts import leave_ctrl_c_to_a_debugger
from fsbench.errors import UserError

Names = list[str] | None
SuiteName = Annotated[str, Argument(help="A suite file, or the name of a shipped suite.")]
Datasets = Annotated[Names, Option(help="Replaces the suite's datasets. Repeatable.")]
Methods = Annotated[Names, Option(help="Replaces the suite's methods. Repeatable.")]
Plugins = Annotated[
    list[Path] | None, Option(help="A Python file whose methods join the suite's. Repeatable.")
]
Seeds = Annotated[int | None, Option(min=1, max=10**9, help="Use the seeds 0 to N - 1.")]
Assignments = Annotated[Names, Option("--set", help="method.key=value. Repeatable.")]
Jobs = Annotated[
    int | None, Option(min=1, max=4096, help="Fits at a time. [default: one per core]")
]
Devices = Annotated[str, Option(help="auto, cpu, or a list such as cuda:0,cuda:1.")]
SchedulerAddress = Annotated[str | None, Option(help="The address of a Dask scheduler.")]
Shard = Annotated[str, Option(help="I/N: do only part I of N, counted from 1.")]
Threads = Annotated[int, Option(min=1, max=4096, help="CPU threads per fit.")]
Rerun = Annotated[bool, Option("--rerun", help="Repeat what is finished too.")]
DryRun = Annotated[bool, Option("--dry-run", help="List what is to do, and do none of it.")]
Debug = Annotated[
    bool, Option("--debug", help="Run in this process, for breakpoint() and tracebacks.")
]


@contextmanager
def loading(debug: bool) -> Iterator[None]:
    if debug:
        leave_ctrl_c_to_a_debugger()
    try:
        yield
    except UserError as error:
        if debug:  # a plug-in's fault lies further down the chain
            traceback.print_exception(error)
        raise


@contextmanager
def resumable(work: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. Finished {work} are kept; the same command resumes.", err=True)
        raise
    except BdbQuit:
        raise typer.Exit(1) from None
