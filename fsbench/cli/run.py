"""fsbench run."""

import traceback
from bdb import BdbQuit
from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument, Option

from fsbench.cli.common import Database
from fsbench.cli.interrupts import leave_ctrl_c_to_a_debugger
from fsbench.errors import UserError
from fsbench.report.render.text import render_text
from fsbench.report.suites import NoResults
from fsbench.store.connection import Unavailable, database_path

Names = list[str] | None


def run(
    suite: Annotated[str, Argument(help="A suite file, or the name of a shipped suite.")],
    dataset: Annotated[Names, Option(help="Replaces the suite's datasets. Repeatable.")] = None,
    method: Annotated[Names, Option(help="Replaces the suite's methods. Repeatable.")] = None,
    seeds: Annotated[int | None, Option(min=1, max=10**9, help="Use the seeds 0 to N - 1.")] = None,
    assignments: Annotated[Names, Option("--set", help="method.key=value. Repeatable.")] = None,
    save: Annotated[
        Names, Option(help="Keep predictions, weights or embeddings too. Repeatable.")
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, max=4096, help="Runs at a time. [default: one per core]")
    ] = None,
    devices: Annotated[str, Option(help="auto, cpu, or a list such as cuda:0,cuda:1.")] = "auto",
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    shard: Annotated[str, Option(help="I/N: do only part I of N, counted from 1.")] = "1/1",
    threads: Annotated[int, Option(min=1, max=4096, help="CPU threads per run.")] = 1,
    rerun: Annotated[bool, Option("--rerun", help="Repeat finished runs too.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, and do none.")] = False,
    debug: Annotated[
        bool, Option("--debug", help="Run in this process, for breakpoint() and tracebacks.")
    ] = False,
    db: Database = None,
) -> None:
    """Run a suite, store every episode, and print its table."""
    from fsbench.runner.invocation import Invocation, Options
    from fsbench.suite.suite import load_suite

    if debug:
        leave_ctrl_c_to_a_debugger()
    try:
        loaded = load_suite(
            suite,
            datasets=dataset or (),
            methods=method or (),
            seeds=seeds,
            assignments=assignments or (),
            save=save or (),
        )
    except UserError as error:
        if debug:  # a plug-in's fault lies further down the chain
            traceback.print_exception(error)
        raise
    options = Options(
        jobs=jobs,
        devices=devices,
        threads=threads,
        scheduler=scheduler,
        shard=shard,
        rerun=rerun,
        debug=debug,
    )
    invocation = Invocation(loaded, database_path(db), options)
    tally = invocation.tally
    if dry_run:
        invocation.explain_skips()
        todo = f"{len(invocation.pending)} to do"
        summary = f"{todo}, {tally.already_done} already done, {tally.skipped} skipped."
        typer.echo("\n".join([*map(str, invocation.pending), summary]))
    else:
        try:
            invocation.run()
        except KeyboardInterrupt:
            typer.echo("Interrupted. Finished runs are kept; the same command resumes.", err=True)
            raise
        except BdbQuit:
            raise typer.Exit(1) from None
        typer.echo(f"{loaded.name}: {tally}\n", err=True)
        if invocation.plan.runs:
            with suppress(NoResults, Unavailable):
                typer.echo(render_text(invocation.table()))
    raise typer.Exit(1 if tally.failed or tally.lacking else 0)
