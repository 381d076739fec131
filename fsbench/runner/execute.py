"""Executing one run, in a worker. Whatever happens, the result is rows to store."""

import math
import time
import traceback
from typing import Any

import torch

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.errors import Infeasible, UserError
from fsbench.methods.measures.registry import MEASURES, MeasureInputs
from fsbench.protocol.problem import Problem
from fsbench.protocol.scoring import score
from fsbench.runner.records import Status, episode_rows, now, run_row
from fsbench.store.spool import Batch
from fsbench.suite.runs import Run

OUT_OF_MEMORY = (
    "The GPU ran out of memory. Lower --jobs so that fewer runs share it, or use --devices cpu."
)
_datasets: dict[str, Dataset] = {}


def execute(run: Run, device: str, threads: int) -> Batch:
    torch.set_num_threads(threads)
    circumstances: dict[str, Any] = {"device": device, "threads": threads, "started_at": now()}
    status: Status = "failed"
    try:
        results, batch = _perform(run, torch.device(device))
        return {"runs": [run_row(run, "done", **circumstances, **results)], **batch}
    except Infeasible as error:
        status, cause = "skipped", str(error)
    except UserError as error:
        cause = str(error)
    except torch.OutOfMemoryError:
        cause = f"{OUT_OF_MEMORY}\n{traceback.format_exc()}"
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0] + f"\n{traceback.format_exc()}"
    return {"runs": [run_row(run, status, cause, **circumstances)]}


def _perform(run: Run, device: torch.device) -> tuple[dict[str, Any], Batch]:
    dataset = _load(run.source, run.fingerprint)
    method = run.method.load()
    params = method.Params.model_validate(run.params, strict=False)
    if run.setting is None:
        return {}, _measure(run, MeasureInputs(params, dataset, run.seed))

    problem = Problem(dataset, run.setting, run.seed)
    if not method.control:
        # A process's first optimiser spends seconds on imports, which are not the method's time.
        torch.optim.SGD([torch.zeros(1, device=device)])
    started = time.perf_counter()
    model = method.fitted(params, problem, device)
    trained = time.perf_counter()
    outcome = score(model.evaluate, problem.test_episodes)
    tested = time.perf_counter()

    training, accuracy = problem.training(model.evaluate, None, device), outcome.accuracy
    results = {
        "test_accuracy": accuracy.mean(),
        "test_accuracy_std": accuracy.std(ddof=1) if len(accuracy) > 1 else None,
        "validation_accuracy": training.validate() if training.can_validate else None,
        "kept_step": model.kept_step,
        "available_classes": training.class_count,
        "available_labels": len(training.examples),
        "train_seconds": trained - started,
        "test_seconds": tested - trained,
        "episodes_hash": problem.test_episodes.hash,
    }
    episodes = [{"run_id": run.id, **row} for row in episode_rows(problem, outcome)]
    measured = _measure(run, MeasureInputs(params, dataset, run.seed, model, training))
    return results, {"episodes": episodes, **measured}


def _measure(run: Run, inputs: MeasureInputs) -> Batch:
    figures = [figure for name in run.measures for figure in MEASURES[name].take(inputs)]
    if not all(math.isfinite(figure.value) for figure in figures):
        raise ValueError("a measurement is NaN or infinite")
    return {"measurements": [{"run_id": run.id, **figure._asdict()} for figure in figures]}


def _load(source: Source, fingerprint: str) -> Dataset:
    """Runs come dataset by dataset, so a worker keeps the last one alone."""
    if fingerprint not in _datasets:
        _datasets.clear()
        dataset = source.load()
        if dataset.fingerprint != fingerprint:
            raise UserError(f"This worker's copy of {source.name} differs from the command's.")
        _datasets[fingerprint] = dataset
    return _datasets[fingerprint]
