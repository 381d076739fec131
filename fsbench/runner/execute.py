"""Training one fit and evaluating its runs, in a worker. Whatever happens, the result is a batch.

The runs of a fit succeed or fail together, as do the draws of a trial.
"""

import math
import time
import traceback
from bdb import BdbQuit
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from fsbench.data.dataset import Dataset
from fsbench.errors import Infeasible, UserError
from fsbench.hashing import checksum
from fsbench.methods.base import Method
from fsbench.methods.determinism import repeatable
from fsbench.methods.divergence import divergence_named
from fsbench.methods.evaluation import predictor, weights_kept
from fsbench.methods.fitting import fitted
from fsbench.methods.generators import GeneratorState
from fsbench.methods.measures.registry import MEASURES, MeasureInputs
from fsbench.methods.parameter_files import files_unchanged
from fsbench.methods.restoring import copied_weights, weights_file
from fsbench.parameters import Parameters
from fsbench.protocol.availability import available_examples
from fsbench.protocol.curves import Curves
from fsbench.protocol.problem import Problem
from fsbench.runner.machine import PeakMemory, processor_name
from fsbench.runner.records import (
    embedding_records,
    now,
    run_record,
)
from fsbench.runner.testing import evaluated
from fsbench.runner.validating import validated_draws
from fsbench.store.records import Batch, CurveRecord, MeasurementRecord, Status
from fsbench.suite.runs import FitRuns, Run

OUT_OF_MEMORY = (
    "The GPU ran out of memory. Make the model or episode smaller, or use --devices cpu."
)
# If it runs out within CUDA or its libraries, the error has no class of its own.
SIGNS_OF_NO_MEMORY = "CUDA error: out of memory", "_STATUS_ALLOC_FAILED"
NO_DEBUGGER = "It stopped at a breakpoint, and a worker has no terminal. Run it with --debug."
_datasets: dict[tuple[str, str], Dataset] = {}


def execute(runs: FitRuns, device: str, threads: int, *, debug: bool = False) -> Batch:
    """With `debug`, an exception is let through."""
    torch.set_num_threads(threads)
    started_at, curves, processor = now(), Curves(), None
    try:
        processor = processor_name(torch.device(device))
        dataset = loaded_dataset(runs[0])
        if runs[0].method.plugin:
            batch = _perform_plugin(runs, dataset, torch.device(device), curves)
        else:
            batch = _perform(runs, runs[0].method.load(), dataset, torch.device(device), curves)
        torch.cuda.empty_cache()  # for the workers that share this one's GPU
    except (Exception, SystemExit) as error:
        if debug and not isinstance(error, Infeasible):
            raise
        batch = Batch(runs=[run_record(run, *_verdict(error)) for run in runs])
    for record in batch.runs:
        record.started_at, record.processor = started_at, processor
        record.device, record.threads = device, threads
    # Those of a failed fit too, since they may show why it failed.
    if fit_id := runs[0].fit_id:
        batch.curves = [CurveRecord(fit_id, *point) for point in curves.points]
    return batch


def ran_out_of_gpu_memory(batch: Batch) -> bool:
    return (batch.runs[0].error or "").startswith(OUT_OF_MEMORY)


def _verdict(error: BaseException) -> tuple[Status, str]:
    if isinstance(error, UserError):
        return "skipped" if isinstance(error, Infeasible) else "failed", str(error)
    cause = f"{type(error).__name__}: {error}".splitlines()[0]
    if isinstance(error, torch.OutOfMemoryError) or any(s in cause for s in SIGNS_OF_NO_MEMORY):
        cause = OUT_OF_MEMORY
    elif isinstance(error, BdbQuit):
        cause = NO_DEBUGGER
    return "failed", f"{cause}\n{traceback.format_exc()}"


def _perform_plugin(runs: FitRuns, dataset: Dataset, device: torch.device, curves: Curves) -> Batch:
    first, plugin = runs[0], runs[0].method.plugin
    assert plugin
    with files_unchanged(first.params, plugin.path.parent, first.file_checksums):
        method, sandbox = first.method.start()
        with sandbox:
            batch = _perform(runs, method, dataset, device, curves)
    assert sandbox.importer
    found = plugin.with_imports(sandbox.importer)
    named = [str(first.params[key]) for key in first.file_checksums]  # which are hashed already
    if unforeseen := [
        module.name
        for module in found.imported
        if module.name in found.sources.keys() - plugin.sources.keys()
        and not any(Path(module.file or "").name in value for value in named)
    ]:
        batch.warnings.append(
            f"{plugin.path.name} imported {', '.join(sorted(unforeseen))} in a way that fsbench "
            "cannot foresee, so edits there will not renew its runs. Import it at the file's top."
        )
    return batch


def _perform(
    runs: FitRuns, method: type[Method], dataset: Dataset, device: torch.device, curves: Curves
) -> Batch:
    batch = Batch()
    with repeatable(device, lambda text: batch.warnings.append(f"{method.name}: {text}")):
        if runs[0].is_trial:
            warm_up(device)
            batch.runs = validated_draws(runs, method, dataset, device)
        else:
            _train_and_test(runs, method, dataset, device, curves, batch)
    return batch


def _train_and_test(
    runs: FitRuns,
    method: type[Method],
    dataset: Dataset,
    device: torch.device,
    curves: Curves,
    batch: Batch,
) -> None:
    first = runs[0]
    params = method.Params.model_validate(first.params, strict=False)
    setting = first.identity.training_setting
    if setting is None or first.fit_id is None:
        batch.measurements = _measure(first, MeasureInputs(params, dataset, first.seed))
        batch.runs = [run_record(first, "done")]
        return

    problem = Problem(dataset, setting, first.seed)
    if not method.control:
        warm_up(device)
    memory, started = PeakMemory(device), time.perf_counter()
    model = fitted(method, params, problem, device, curves=curves)
    train_seconds = time.perf_counter() - started

    saves = frozenset().union(*(run.saves for run in runs))
    weights = copied_weights(model) if "weights" in saves else None
    generators = GeneratorState()
    for run in runs:
        with generators.replayed(), weights_kept(model), divergence_named(model, curves):
            _evaluate(run, model, params, problem, batch)
    peak_memory = memory.read()
    if curves.divergence:
        batch.warnings.append(f"{first} gave scores, but check it. {curves.divergence}")

    weights_hash = None
    if weights is not None:
        batch.weights[first.fit_id] = weights_file(weights, model, problem)
        weights_hash = checksum(batch.weights[first.fit_id])
    if "embeddings" in saves:
        try:
            batch.embeddings = embedding_records(first.fit_id, problem, model)
        except Exception as error:  # which must not cost the runs their results
            batch.warnings.append(f"{first}: its embeddings were not saved. {_verdict(error)[1]}")
    for record in batch.runs:
        record.train_seconds, record.peak_memory = train_seconds, peak_memory
        record.weights_hash = weights_hash


def _evaluate(run: Run, model: Method, params: Parameters, problem: Problem, batch: Batch) -> None:
    """Test the trained model, and add the run's records to the batch."""
    assert run.setting
    dataset, started = problem.dataset, time.perf_counter()
    test = evaluated(model, problem, run.setting, run.id, "predictions" in run.saves)
    test_seconds = time.perf_counter() - started

    accuracy = np.array([episode.accuracy for episode in test.episodes])
    training = problem.training(predictor(model), None, model.device)
    validation_accuracy = training.validate() if training.can_validate else None
    batch.measurements += _measure(run, MeasureInputs(params, dataset, run.seed, model, training))
    available = available_examples(dataset, problem.split, run.setting, run.seed)
    batch.episodes += test.episodes
    batch.predictions += test.predictions
    batch.runs.append(
        replace(
            run_record(run, "done"),
            test_accuracy=float(accuracy.mean()),
            test_accuracy_std=float(accuracy.std(ddof=1)) if len(accuracy) > 1 else None,
            validation_accuracy=validation_accuracy,
            kept_step=model.kept_step,
            available_classes=len(available),
            available_labels=sum(map(len, available)),
            test_seconds=test_seconds,
            episodes_hash=test.episodes_hash,
        )
    )


def _measure(run: Run, inputs: MeasureInputs) -> list[MeasurementRecord]:
    figures = [figure for name in run.measures for figure in MEASURES[name].take(inputs)]
    if not all(math.isfinite(figure.value) for figure in figures):
        raise ValueError("a measurement is NaN or infinite")
    return [MeasurementRecord(run.id, *figure) for figure in figures]


def warm_up(device: torch.device) -> None:
    """A process's first optimiser spends seconds on imports, which are not a method's time."""
    torch.optim.SGD([torch.zeros(1, device=device)])


def loaded_dataset(run: Run) -> Dataset:
    """Runs come dataset by dataset, so a worker keeps the last one alone."""
    key = run.fingerprint, run.ids_hash
    if key not in _datasets:
        _datasets.clear()
        dataset = run.source.load()
        if (dataset.fingerprint, dataset.ids_hash) != key:
            raise UserError(f"This worker's copy of {run.source.name} differs from the command's.")
        _datasets[key] = dataset
    return _datasets[key]
