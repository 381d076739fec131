"""A worker's part in a trial: training, and scoring on validation classes alone."""

import time
from dataclasses import replace

import torch

from fsbench.data.dataset import Dataset
from fsbench.methods.base import Method
from fsbench.methods.divergence import Diverged, divergence_named
from fsbench.methods.evaluation import predictor
from fsbench.methods.fitting import fitted
from fsbench.parameters import Parameters
from fsbench.protocol.curves import Curves
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import NonFiniteScores, mean_accuracy
from fsbench.runner.records import run_record
from fsbench.store.records import RunRecord
from fsbench.suite.runs import FitRuns, Run


def validated_draws(
    draws: FitRuns, method: type[Method], params: Parameters, dataset: Dataset, device: torch.device
) -> list[RunRecord]:
    """Up to the first that diverges. That one is done too, but has an error and no accuracy."""
    records = []
    for run in draws:
        started = time.perf_counter()
        try:
            record = _validated(run, method, params, dataset, device)
        except (Diverged, NonFiniteScores) as error:
            record = run_record(run, "done", str(error))
        records.append(replace(record, train_seconds=time.perf_counter() - started))
        if record.error:
            break
    return records


def _validated(
    run: Run, method: type[Method], params: Parameters, dataset: Dataset, device: torch.device
) -> RunRecord:
    assert run.setting
    problem, curves = Problem(dataset, run.setting, run.seed), Curves()
    assert problem.trial_episodes
    model = fitted(method, params, problem, device, curves=curves)
    if curves.divergence:
        raise Diverged(curves.divergence)
    with divergence_named(model, curves):
        accuracy = mean_accuracy(predictor(model), problem.trial_episodes)
    return replace(run_record(run, "done"), validation_accuracy=accuracy, kept_step=model.kept_step)
