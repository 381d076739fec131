"""fsbench run."""

from contextlib import suppress
from typing import Annotated

import typer
from typer import Option

from fsbench.cli import suite_options as shared
from fsbench.cli.common import Database
from fsbench.report.render.text import render_text
from fsbench.report.suites import NoResults
from fsbench.store.connection import Unavailable, database_path


def run(
    suite: shared.SuiteName,
    dataset: shared.Datasets = None,
    method: shared.Methods = None,
    plugin: shared.Plugins = None,
    seeds: shared.Seeds = None,
    assignments: shared.Assignments = None,
    save: Annotated[
        shared.Names, Option(help="Keep predictions, weights or embeddings too. Repeatable.")
    ] = None,
    jobs: shared.Jobs = None,
    devices: shared.Devices = "auto",
    scheduler: shared.SchedulerAddress = None,
    shard: shared.Shard = "1/1",
    threads: shared.Threads = 1,
    rerun: shared.Rerun = False,
    dry_run: shared.DryRun = False,
    debug: shared.Debug = False,
    db: Database = None,
) -> None:
    """Run a suite, store every episode, and print its table."""
    from fsbench.runner.invocation import Invocation
    from fsbench.runner.scheduling import Options
    from fsbench.suite.suite import load_suite

    with shared.loading(debug):
        loaded = load_suite(
            suite,
            datasets=dataset or (),
            methods=method or (),
            seeds=seeds,
            assignments=assignments or (),
            save=save or (),
            plugins=plugin or (),
        )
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
        with shared.resumable("runs"):
            invocation.run()
        typer.echo(f"{loaded.name}: {tally}\n", err=True)
        if invocation.plan.runs:
            with suppress(NoResults, Unavailable):
                typer.echo(render_text(invocation.table()))
    raise typer.Exit(1 if tally.failed or tally.lacking else 0)
