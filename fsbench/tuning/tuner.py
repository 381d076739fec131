"""Tuning a suite: which trials are left, doing them, and storing each."""

from contextlib import closing
from pathlib import Path

from fsbench.report.results import grouped
from fsbench.report.studies import Study, read_trials
from fsbench.runner.ordering import longest_first
from fsbench.runner.progress import progress
from fsbench.runner.scheduling import Options, Scheduler
from fsbench.runner.tally import Tally
from fsbench.store import spool
from fsbench.store.database import reading
from fsbench.store.records import Batch, TrialRecord
from fsbench.suite.suite import Suite
from fsbench.tuning.studies import plan_studies


class Tuner:
    """Making one checks everything and loads the data. Only `run` writes."""

    def __init__(
        self, suite: Suite, budget: int, seed: int, database: Path, options: Options
    ) -> None:
        self.database, self.options = database, options
        self.scheduler = Scheduler(database, options)
        self.plan = plan_studies(suite, budget, seed)
        self._ended = self._stored()
        # By id, so that neither the budget nor a missing dataset moves a trial to another shard.
        share = [t for t in self.plan.trials.values() if self.scheduler.is_in_shard(int(t.id, 16))]
        settled = {key for key, trial in self._ended.items() if trial.status != "failed"}
        self.pending = [trial for trial in share if options.rerun or trial.id not in settled]
        self.tally = Tally(already_done=len(share) - len(self.pending), lacking=self.plan.lacking)

    @property
    def studies(self) -> list[Study]:
        return [Study.of(asked, self._ended) for asked in self.plan.studies]

    @property
    def missing(self) -> int:
        """The trials that have not ended."""
        return len(self.plan.trials) - len(self._ended)

    def run(self) -> None:
        if not self.plan.studies:
            return
        with self.scheduler.storing(Batch(studies=self.plan.studies)):
            if self.pending:
                self._execute()
        self._ended = self._stored()  # other shards may have added theirs

    def _stored(self) -> dict[str, TrialRecord]:
        with reading(self.database) as connection:
            return read_trials(connection, self.plan.trials)

    def _execute(self) -> None:
        # A variant and its method may try the same values.
        alike = grouped(self.pending, lambda trial: trial.draws[0].id)
        fits = longest_first([trials[0].draws for trials in alike.values()], self.plan.datasets)
        study_of = {key: asked for asked in self.plan.studies for key in asked.trial_ids}

        def records(batch: Batch) -> list[TrialRecord]:
            return [trial.record(batch.runs) for trial in alike[batch.runs[0].run_id]]

        def save(batch: Batch) -> None:
            spool.put(self.database, Batch(trials=records(batch)))

        shown = progress(len(self.pending), bar=not self.options.debug)
        with shown as advance, closing(self.scheduler.batches(fits, save)) as batches:
            for record in (record for batch in batches for record in records(batch)):
                self._ended[record.trial_id] = record
                self.tally.count(record.status)
                best = Study.of(study_of[record.trial_id], self._ended).best
                advance(f"{self.plan.trials[record.trial_id]}: {_news(record, best)}")


def _news(record: TrialRecord, best: TrialRecord | None) -> str:
    if record.status == "done":
        news = f"{record.validation_accuracy:.1%} in {record.seconds:.1f} s"
    elif record.status == "diverged":
        news = "diverged"
    else:
        cause = (record.error or "").partition("\n")[0]
        news = f"{record.status}: {cause}"
    return f"{news} (best so far {best.validation_accuracy:.1%})" if best else news
