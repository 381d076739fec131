"""Running a suite: what is left to do, doing it, and storing each result."""

import logging
from collections import Counter
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from fsbench.errors import UserError
from fsbench.report.layout import Request, Table, counted
from fsbench.report.tables.catalogue import stored_suite_table
from fsbench.runner.ordering import longest_first
from fsbench.runner.pending import (
    check_defaults,
    finished_runs,
    near_misses,
    unfinished,
    whole_fits,
)
from fsbench.runner.plan import Plan, make_plan
from fsbench.runner.progress import progress
from fsbench.runner.records import origin_record, run_record
from fsbench.runner.scheduling import Options, Scheduler
from fsbench.runner.tally import Tally
from fsbench.store import spool
from fsbench.store.database import reading
from fsbench.store.merge import as_if_latest
from fsbench.store.records import RunRecord
from fsbench.suite.runs import Run
from fsbench.suite.suite import Suite

log = logging.getLogger(__name__)


class Invocation:
    """Making one checks everything and loads the data. Only `run` writes."""

    def __init__(self, suite: Suite, database: Path, options: Options) -> None:
        self.database, self.options = database, options
        self.scheduler = Scheduler(database, options)
        self.finished = finished_runs(database)

        self.plan = plan = make_plan(suite)
        plan.invocation.suite_origins.append(origin_record(suite, database))
        share = [r for r in plan.runs.values() if self.scheduler.is_in_shard(plan.places[r.id])]
        self.skipped = [run for run in share if run.id in plan.skipped]
        feasible = [run for run in share if run.id not in plan.skipped]
        if not options.rerun:
            check_defaults(database, feasible)
        self.pending = feasible if options.rerun else unfinished(feasible, self.finished)
        already_done = len(share) - len(self.skipped) - len(self.pending)
        self.tally = Tally(
            already_done=already_done, skipped=len(self.skipped), lacking=list(plan.lacking)
        )
        for warning in near_misses(self.pending, self.finished):
            log.warning(warning)

    def run(self) -> Tally:
        plan = self.plan
        if not plan.runs:
            return self.tally
        skipped = [run_record(run, "skipped", plan.skipped[run.id]) for run in self.skipped]
        with self.scheduler.storing(replace(plan.invocation, runs=skipped)):
            self.explain_skips()
            if self.pending:
                self._execute()
        return self.tally

    def table(self) -> Table:
        return planned_table(self.plan, self.database)

    def explain_skips(self) -> None:
        reasons = Counter(f"{_data_of(run)}: {self.plan.skipped[run.id]}" for run in self.skipped)
        advice = "Change `ways`, `shots`, `query` or `holdout` in the suite."
        if self.plan.runs and len(self.plan.skipped) == len(self.plan.runs):
            raise UserError(
                " ".join(["No run can be formed.", *map("{}.".format, reasons), advice])
            )
        for reason, count in reasons.items():
            log.warning(f"Skipping {counted(count, 'run')} on {reason}.")
        if any(run.setting and run.setting.split for run in self.skipped):
            log.warning("To fill every split, lower `ways`, `shots`, `query` or `splits`.")

    def _execute(self) -> None:
        fits = whole_fits(self.pending, self.finished, self.plan.targets, self.options.rerun)
        fits = longest_first(fits, self.plan.invocation.datasets)
        runs = {run.id: run for fit in fits for run in fit}
        pending = {run.id for run in self.pending}
        shown = progress(len(pending), bar=not self.options.debug)
        save = partial(spool.put, self.database)
        with shown as advance, closing(self.scheduler.batches(fits, save)) as batches:
            for batch in batches:
                for place, record in enumerate(batch.runs):
                    if record.run_id in pending:
                        self.tally.count(record.status)
                        advance(_news(runs[record.run_id], record, shares_a_fit=place > 0))
                    self._warn_if_repeated(runs[record.run_id], record)

    def _warn_if_repeated(self, run: Run, record: RunRecord) -> None:
        stored, accuracy = self.finished.get(run.id), record.test_accuracy
        if stored and record.status == "failed":
            log.warning(f"{run} keeps its earlier result, since repeating it failed.")
        elif stored and accuracy is not None and accuracy != stored.accuracy:
            log.warning(
                f"{run} was trained again, and its accuracy over {record.test_episodes} episodes "
                f"went from {stored.accuracy:.2%} to {accuracy:.2%}. The new result is kept."
            )


def planned_table(plan: Plan, database: Path) -> Table:
    """The suite's table with this plan's cells, whatever has been run meanwhile."""
    with reading(database) as connection:
        suite = as_if_latest(connection, plan.invocation, plan.lacking)
        return stored_suite_table(connection, suite, Request())


def _data_of(run: Run) -> str:
    split = run.setting and run.setting.split
    name = f"{run.source.name} to {run.condition.dataset}" if run.target else run.source.name
    return f"split {split} of {name}" if split else name


def _news(run: Run, record: RunRecord, shares_a_fit: bool) -> str:
    if record.status != "done":
        cause = (record.error or "").partition("\n")[0]
        return f"{run}: {record.status}: {cause}"
    if record.train_seconds is None or record.test_seconds is None:
        return f"{run}: measured"
    if record.restored or shares_a_fit:
        fit = "saved weights" if record.restored else "the same fit"
        return f"{run}: {record.test_accuracy:.1%} in {record.test_seconds:.1f} s, from {fit}"
    seconds = record.train_seconds + record.test_seconds
    return f"{run}: {record.test_accuracy:.1%} in {seconds:.1f} s"
