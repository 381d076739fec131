"""fsbench run."""

from contextlib import suppress
from typing import Annotated

import typer
from typer import Argument, Option

from fsbench.cli.common import Database
from fsbench.report.layout import Request
from fsbench.report.render.text import render_text
from fsbench.report.tables.catalogue import NoResults, suite_table
from fsbench.store.connection import Unavailable, database_path
from fsbench.store.database import reading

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
        int | None, Option(min=1, max=4096, help="Runs at a time. [default: one per GPU or core]")
    ] = None,
    devices: Annotated[str, Option(help="auto, cpu, or a list such as cuda:0,cuda:1.")] = "auto",
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    shard: Annotated[str, Option(help="I/N: do only part I of N, counted from 1.")] = "1/1",
    threads: Annotated[int, Option(min=1, max=4096, help="CPU threads per run.")] = 1,
    rerun: Annotated[bool, Option("--rerun", help="Repeat finished runs too.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, and do none.")] = False,
    db: Database = None,
) -> None:
    """Run a suite, store every episode, and print its table."""
    from fsbench.runner.invocation import Invocation, Options
    from fsbench.suite.suite import load_suite

    loaded = load_suite(
        suite,
        datasets=dataset or (),
        methods=method or (),
        seeds=seeds,
        assignments=assignments or (),
        save=save or (),
    )
    options = Options(
        jobs=jobs, devices=devices, threads=threads, scheduler=scheduler, shard=shard, rerun=rerun
    )
    database = database_path(db)
    invocation = Invocation(loaded, database, options)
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
        typer.echo(f"{loaded.name}: {tally}\n", err=True)
        if invocation.plan.runs:
            with suppress(NoResults, Unavailable), reading(database) as connection:
                typer.echo(render_text(suite_table(connection, loaded.name, Request())))
    raise typer.Exit(1 if tally.failed or tally.lacking else 0)
