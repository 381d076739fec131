"""Scoring predictions that were made elsewhere, and storing them as a row of their suite."""

from dataclasses import replace
from pathlib import Path

import torch

from fsbench.errors import UserError
from fsbench.exchange.predictions import Predictions
from fsbench.exchange.tasks import plan_tasks
from fsbench.methods.registry import built_in_methods
from fsbench.protocol.conditions import drawn_tests
from fsbench.protocol.problem import Problem
from fsbench.report.layout import Table
from fsbench.runner.invocation import planned_table
from fsbench.runner.loaded import datasets_of
from fsbench.runner.records import origin_record, run_record, tested_record
from fsbench.runner.scheduling import Options, Scheduler
from fsbench.runner.testing import evaluated
from fsbench.store.database import reading
from fsbench.store.records import UNVERIFIED, Batch
from fsbench.suite.runs import Run
from fsbench.suite.suite import Suite

VERIFIED_NAMES = """
    SELECT DISTINCT unnest([method, label]) FROM runs LEFT JOIN suite_runs USING (run_id)
    WHERE NOT starts_with(method_version, ?)
"""


def score_predictions(suite: Suite, predictions: Predictions, name: str, database: Path) -> Table:
    """All are stored, or none. Returns the suite's table."""
    _check_name(name := name.strip(), suite, database)
    plan, tasks = plan_tasks(suite, name, f"{UNVERIFIED}+{predictions.hash}")
    predictions.check_tasks(list(tasks))
    plan.invocation.suite_origins.append(origin_record(suite, database))
    skipped = [run_record(plan.runs[key], "skipped", why) for key, why in plan.skipped.items()]
    batch = replace(plan.invocation, runs=skipped, episodes=[], predictions=[])
    for task, run in tasks.items():
        _score(task, run, predictions, batch)
    with Scheduler(database, Options(devices="cpu")).storing(batch):
        pass
    return planned_table(plan, database)


def _check_name(name: str, suite: Suite, database: Path) -> None:
    if not name or not name.isprintable():
        raise UserError("--name is the row's name in tables. Give one line of text.")
    with reading(database) as connection:
        stored = connection.execute(VERIFIED_NAMES, [UNVERIFIED]).fetchall()
    taken = [*built_in_methods(), *suite.file.methods, *(one for (one,) in stored if one)]
    if name.casefold() in map(str.casefold, taken):
        raise UserError(f"'{name}' is a method that fsbench runs itself. Choose another --name.")


def _score(task: str, run: Run, predictions: Predictions, batch: Batch) -> None:
    assert run.setting
    datasets, way = datasets_of((run,)), run.condition.applied_to(run.setting).way
    tested = datasets[(run.target or run).source.name]
    tests = list(drawn_tests(tested, run.setting, run.condition, run.seed))
    queries = torch.cat([one.episodes.query for one in tests]).numpy()
    # Episodes are scored in their order.
    answers = iter(torch.from_numpy(predictions.of(task, queries, way)))
    test = evaluated(
        lambda episodes: torch.stack([torch.eye(way)[next(answers)] for _ in episodes.seeds]),
        tested,
        tests,
        run.id,
        "predictions" in run.saves,
    )
    problem = Problem(datasets[run.source.name], run.setting, run.seed)
    batch.runs.append(tested_record(run, problem, test))
    batch.episodes += test.episodes
    batch.predictions += test.predictions
