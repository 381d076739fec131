"""fsbench tune."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fsbench.cli import suite_options as shared
from fsbench.cli.common import Database
from fsbench.report.layout import counted
from fsbench.report.render.text import render_text
from fsbench.report.tables.tuning import studies_table
from fsbench.store.connection import database_path

MOST_TRIALS = 1000


def tune(
    suite: shared.SuiteName,
    trials: Annotated[int, Option(min=1, max=MOST_TRIALS, help="For each method and dataset.")],
    out: Annotated[Path, Option(help="The suite file to write, with the best values.")],
    seed: Annotated[int, Option(min=0, max=10**9, help="Of the search and its fits.")] = 0,
    dataset: shared.Datasets = None,
    method: shared.Methods = None,
    plugin: shared.Plugins = None,
    assignments: shared.Assignments = None,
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
    """Give every method the same number of trials, on validation classes alone."""
    from fsbench.runner.scheduling import Options
    from fsbench.suite.suite import load_suite
    from fsbench.tuning.tuned_file import TunedFile
    from fsbench.tuning.tuner import Tuner

    with shared.loading(debug):
        loaded = load_suite(
            suite,
            datasets=dataset or (),
            methods=method or (),
            assignments=assignments or (),
            plugins=plugin or (),
        )
    file = TunedFile(out, loaded)
    options = Options(
        jobs=jobs,
        devices=devices,
        threads=threads,
        scheduler=scheduler,
        shard=shard,
        rerun=rerun,
        debug=debug,
    )
    tuner = Tuner(loaded, trials, seed, database_path(db), options)
    tally = tuner.tally
    if dry_run:
        summary = f"{len(tuner.pending)} to do, {tally.already_done} already done."
        typer.echo("\n".join([*map(str, tuner.pending), summary]))
        raise typer.Exit(1 if tally.lacking else 0)

    with shared.resumable("trials"):
        tuner.run()
    typer.echo(f"{loaded.name}: {tally}\n", err=True)
    if studies := tuner.studies:
        typer.echo(render_text(studies_table(studies, f"Tuning {loaded.name}")))
    if missing := tuner.missing:
        typer.echo(
            f"\n{out} is not written yet, for lack of {counted(missing, 'trial')} of other shards. "
            "Once they are in this database, repeat the command without --shard.",
            err=True,
        )
    elif any(study.best for study in studies):
        file.write(studies)
        # The file lists the suite's methods, and a plug-in's join them. Any other must be named.
        joining = {entry.name for entry in loaded.entries if plugin and entry.method.plugin}
        is_listed = {entry.name for entry in loaded.entries} <= {*loaded.file.methods, *joining}
        added = None if is_listed else method
        flags = {"dataset": dataset, "method": added, "plugin": plugin, "db": [db] if db else None}
        chosen = (f"--{flag}={value}" for flag, values in flags.items() for value in values or ())
        command = shlex.join(["fsbench", "run", str(out), *chosen])
        typer.echo(f"\nWrote {out}. To test with these values: {command}", err=True)
    fruitless = [study for study in studies if study.is_complete and not study.best]
    for study in fruitless:
        typer.echo(f"No trial of {study.asked.entry} on {study.asked.dataset} scored.", err=True)
    raise typer.Exit(1 if tally.failed or tally.lacking or fruitless else 0)
