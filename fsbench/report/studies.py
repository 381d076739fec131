"""Reading studies and their trials from the database, and finding the best trial."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.store.query import fetch_dicts
from fsbench.store.records import StudyRecord, TrialRecord


@dataclass(frozen=True)
class Study:
    asked: StudyRecord
    trials: list[TrialRecord]  # those that have ended, in order

    @classmethod
    def of(cls, asked: StudyRecord, trials: Mapping[str, TrialRecord]) -> "Study":
        return cls(asked, [trials[key] for key in asked.trial_ids if key in trials])

    @property
    def spent(self) -> int:
        """The trials that count against its budget. A failed one will be tried again."""
        return sum(trial.status != "failed" for trial in self.trials)

    @property
    def is_complete(self) -> bool:
        return self.spent == len(self.asked.trial_ids)

    @property
    def is_exhaustive(self) -> bool:
        return self.asked.exhaustive and self.is_complete

    @property
    def default_accuracy(self) -> float | None:
        return next((trial.validation_accuracy for trial in self.trials if not trial.trial), None)

    @property
    def best(self) -> TrialRecord | None:
        """The earliest on a tie, so that the defaults yield only to a gain."""
        done = (trial for trial in self.trials if trial.status == "done")
        return max(done, key=lambda trial: round(trial.validation_accuracy or 0, 10), default=None)

    @property
    def chosen(self) -> dict[str, Any]:
        """The best trial's searched values, and the steps for a final run that cannot validate."""
        if (best := self.best) is None:
            return {}
        values = {key: best.params[key] for key in sorted(self.asked.space)}
        is_open = type(best.params.get("steps")) is int and "steps" not in self.asked.fixed
        if self.asked.held_out and is_open and best.kept_step is not None:
            values["steps"] = min(best.kept_step, best.params["steps"])
        return values


def read_studies(connection: DuckDBPyConnection) -> list[Study]:
    rows = fetch_dicts(connection, "FROM studies ORDER BY position, entry")
    asked = [StudyRecord(**_parsed(row, "fixed", "space")) for row in rows]
    trials = read_trials(connection, (key for study in asked for key in study.trial_ids))
    return [Study.of(study, trials) for study in asked]


def read_trials(connection: DuckDBPyConnection, ids: Iterable[str]) -> dict[str, TrialRecord]:
    query = "FROM trials WHERE trial_id IN (SELECT unnest(?::VARCHAR[]))"
    return {
        row["trial_id"]: TrialRecord(**_parsed(row, "params", "changed_params"))
        for row in fetch_dicts(connection, query, list(ids))
    }


def _parsed(row: dict[str, Any], *columns: str) -> dict[str, Any]:
    return row | {column: json.loads(row[column]) for column in columns}
