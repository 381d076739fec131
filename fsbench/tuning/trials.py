"""A trial, and its record from what a worker returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median_low

from fsbench.hashing import digest
from fsbench.store.records import RunRecord, TrialRecord
from fsbench.suite.runs import FitRuns


@dataclass(frozen=True)
class Trial:
    entry: str
    number: int
    draws: FitRuns  # one, or one for each draw of held-out classes

    @cached_property
    def id(self) -> str:
        first = self.draws[0]
        # A run's id leaves out the defaults, which a plug-in may read from the environment.
        defaults = first.params if first.method.plugin else None
        return digest(self.entry, self.number, [run.fit_id for run in self.draws], defaults)

    def __str__(self) -> str:
        first = self.draws[0]
        return f"{self.entry} on {first.source.name}, {first.setting}, trial {self.number}"

    def record(self, outcomes: Sequence[RunRecord]) -> TrialRecord:
        first, last = self.draws[0], outcomes[-1]
        assert first.setting
        accuracies = [outcome.validation_accuracy or 0 for outcome in outcomes]
        steps = [outcome.kept_step for outcome in outcomes if outcome.kept_step is not None]
        return TrialRecord(
            trial_id=self.id,
            entry=self.entry,
            method=first.method.name,
            method_version=first.method_version,
            dataset=first.source.name,
            way=first.setting.way,
            shot=first.setting.shot,
            class_percent=first.setting.class_percent,
            label_percent=first.setting.label_percent,
            split=first.setting.split,
            inductive=first.setting.inductive,
            seed=first.seed,
            trial=self.number,
            params=first.params,
            changed_params=first.changed_params,
            status="diverged" if last.status == "done" and last.error else last.status,
            validation_accuracy=None if last.error else fmean(accuracies),
            kept_step=median_low(steps) if steps and not last.error else None,
            seconds=sum(outcome.train_seconds or 0 for outcome in outcomes),
            error=last.error,
            processor=last.processor,
            finished_at=last.finished_at,
        )
