"""Runs and their outcomes as records for the store."""

import platform
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from fsbench.methods.base import Method
from fsbench.methods.evaluation import embeddings
from fsbench.protocol.availability import available_examples
from fsbench.protocol.problem import Problem
from fsbench.protocol.randomness import stream
from fsbench.protocol.setting import PROTOCOL_VERSION
from fsbench.runner.testing import Evaluation
from fsbench.store.origins import SHIPPED_PLACE, path_from
from fsbench.store.records import (
    EmbeddingRecord,
    RunRecord,
    Status,
    SuiteOriginRecord,
)
from fsbench.suite.runs import Run
from fsbench.suite.suite import Suite

MOST_EMBEDDED_EXAMPLES = 5000
MOST_EMBEDDED_NUMBERS = 5000 * 1024  # so wider vectors are kept for fewer examples


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def run_record(run: Run, status: Status, error: str | None = None) -> RunRecord:
    """All that is known without doing the run."""
    method, tested = run.method, run.target or run
    record = RunRecord(
        run_id=run.id,
        group_id=run.group_id,
        fit_id=run.fit_id,
        method=method.name,
        method_version=run.method_version,
        params=run.params,
        changed_params=run.changed_params,
        transductive=method.transductive,
        control=method.control,
        uses_labels=method.uses_labels,
        dataset=tested.source.name,
        dataset_fingerprint=tested.fingerprint,
        train_dataset=run.source.name,
        train_fingerprint=run.fingerprint,
        generated=run.source.generated or tested.source.generated,
        seed=run.seed,
        measures=run.measures,
        protocol_version=PROTOCOL_VERSION,
        versions=_versions(),
        status=status,
        # An exception's text may hold anything, and the database takes valid UTF-8 alone.
        error=error and error.encode(errors="replace").decode(),
        finished_at=now(),
    )
    if (setting := run.setting) is None:
        return record
    return replace(
        record,
        way=run.condition.way or setting.way,
        shot=run.condition.shot or setting.shot,
        train_way=setting.way,
        train_shot=setting.shot,
        query=setting.query,
        test_episodes=setting.episodes,
        class_percent=setting.class_percent,
        label_percent=setting.label_percent,
        holdout=setting.holdout,
        split=setting.split,
        inductive=setting.inductive,
        support_noise=run.condition.support_noise,
        query_imbalance=run.condition.query_imbalance,
    )


def tested_record(run: Run, problem: Problem, test: Evaluation) -> RunRecord:
    """All that is known without the model."""
    assert run.setting
    accuracy = np.array([episode.accuracy for episode in test.episodes])
    available = available_examples(problem.dataset, problem.split, run.setting, run.seed)
    return replace(
        run_record(run, "done"),
        test_accuracy=float(accuracy.mean()),
        test_accuracy_std=float(accuracy.std(ddof=1)) if len(accuracy) > 1 else None,
        available_classes=len(available),
        available_labels=sum(map(len, available)),
        episodes_hash=test.episodes_hash,
    )


def origin_record(suite: Suite, database: Path) -> SuiteOriginRecord:
    shipped = suite.is_shipped
    return SuiteOriginRecord(
        suite=suite.name,
        name=suite.name,
        place=SHIPPED_PLACE if shipped else suite.path.resolve().parent.name,
        file=None if shipped else path_from(database.resolve().parent, suite.path),
        shipped=shipped,
    )


def embedding_records(fit_id: str, problem: Problem, model: Method) -> list[EmbeddingRecord]:
    """Of a sample of the test classes' examples, drawn in one order for every method and seed."""
    dataset = problem.dataset
    candidates = np.flatnonzero(np.isin(dataset.labels, problem.split.test))
    order = stream(0, "embedded examples").permutation(candidates)
    width = embeddings(model, order[:2]).shape[1]
    examples = np.sort(order[: min(MOST_EMBEDDED_EXAMPLES, MOST_EMBEDDED_NUMBERS // width)])
    return [
        EmbeddingRecord(fit_id, dataset.ids[n], dataset.class_name(dataset.labels[n]), vector)
        for n, vector in zip(examples, embeddings(model, examples).tolist(), strict=True)
    ]


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("fsbench", "torch", "numpy", "scipy")}
    return {**libraries, "python": platform.python_version()}
