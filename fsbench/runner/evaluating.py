"""Training one fit, or restoring it, and evaluating each of its runs."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import torch

from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph
from fsbench.hashing import checksum
from fsbench.methods.base import Method
from fsbench.methods.divergence import divergence_named
from fsbench.methods.evaluation import predictor, weight_count, weights_kept
from fsbench.methods.fitting import fitted
from fsbench.methods.generators import GeneratorState
from fsbench.methods.measures.registry import MEASURES, MeasureInputs
from fsbench.methods.restoring import NotRestorable, copied_weights, moved, restored, weights_file
from fsbench.parameters import Parameters
from fsbench.protocol.conditions import drawn_tests
from fsbench.protocol.curves import Curves
from fsbench.protocol.problem import Problem
from fsbench.runner.machine import PeakMemory
from fsbench.runner.records import embedding_records, run_record, tested_record
from fsbench.runner.testing import evaluated
from fsbench.runner.verdicts import verdict
from fsbench.store.records import Batch, MeasurementRecord
from fsbench.suite.runs import FitRuns, Run


@dataclass
class Bench:
    """What a worker has ready for one fit. The outcome goes into `batch`."""

    method: type[Method]
    params: Parameters
    datasets: Mapping[str, Dataset]
    device: torch.device
    curves: Curves
    batch: Batch
    debug: bool


def train_and_test(runs: FitRuns, bench: Bench) -> None:
    first, params, batch = runs[0], bench.params, bench.batch
    dataset, setting = bench.datasets[first.source.name], first.identity.training_setting
    if setting is None or first.fit_id is None:
        batch.measurements = _measure(first, MeasureInputs(params, dataset, first.seed))
        batch.runs = [run_record(first, "done")]
        return

    problem = Problem(dataset, setting, first.seed)
    if saved := first.saved_fit:
        try:
            model = restored(bench.method, params, problem, saved.read(), bench.device)
        except NotRestorable as error:
            batch.warnings.append(f"{error} It was trained again.")
        else:
            model.kept_step = saved.kept_step
            Trained(model, problem, tuple(run for run in runs if run.saved_fit), bench).test()
            for record in (record for record in batch.runs if record.status == "done"):
                record.train_seconds, record.peak_memory = saved.train_seconds, saved.peak_memory
                record.weights_hash, record.restored = saved.weights_hash, True
            return

    memory, started = PeakMemory(bench.device), time.perf_counter()
    model = fitted(bench.method, params, problem, bench.device, curves=bench.curves)
    train_seconds = time.perf_counter() - started
    trained = Trained(model, problem, runs, bench)
    trained.test()
    peak_memory = memory.read()
    if bench.curves.divergence:
        batch.warnings.append(f"{first} gave scores, but check it. {bench.curves.divergence}")

    saves, weights_hash = frozenset().union(*(run.saves for run in runs)), None
    if any(record.status == "done" for record in batch.runs):
        if "weights" in saves:
            batch.weights[first.fit_id] = trained.file
            weights_hash = checksum(trained.file)
        if "embeddings" in saves:
            try:
                batch.embeddings = embedding_records(first.fit_id, problem, trained.on(dataset))
            except Exception as error:  # which must not cost the runs their results
                batch.warnings.append(
                    f"{first}: its embeddings were not saved. {verdict(error)[1]}"
                )
    for record in (record for record in batch.runs if record.status == "done"):
        record.train_seconds, record.peak_memory = train_seconds, peak_memory
        record.weights_hash = weights_hash


class Trained:
    """A model as training left it. No evaluation reaches the next."""

    def __init__(self, model: Method, problem: Problem, runs: FitRuns, bench: Bench) -> None:
        self.model, self.problem, self.bench = model, problem, bench
        self.runs, self._generators = runs, GeneratorState()
        needs_file = any(run.target or "weights" in run.saves for run in runs)
        self._weights = copied_weights(model) if needs_file or problem.setting.inductive else {}
        self._models = {problem.seen: model}

    @cached_property
    def file(self) -> bytes:
        with self._generators.replayed(), weights_kept(self.model):
            return weights_file(self._weights, self.model, self.problem)

    def on(self, dataset: Dataset) -> Method:
        if dataset not in self._models:
            assert isinstance(dataset.inputs, Graph)
            method, params, device = self.bench.method, self.bench.params, self.bench.device
            if not self._weights and not method.control:
                self.bench.batch.warnings.append(
                    f"{method.name} has no parameters or buffers, so all that its `fit` computes "
                    "is computed anew on the graph of the test."
                )
            self._models[dataset] = moved(
                method, params, self.problem, self.file, dataset.inputs, device
            )
        return self._models[dataset]

    def test(self) -> None:
        """A failure under a condition is that run's alone. Any other is the whole fit's."""
        for run in self.runs:
            try:
                with divergence_named(self.model, self.bench.curves):
                    self._evaluate(run)
            except Exception as error:
                if self.bench.debug or not run.condition:
                    raise
                self.bench.batch.runs.append(run_record(run, *verdict(error)))

    def _evaluate(self, run: Run) -> None:
        assert run.setting
        problem, batch, started = self.problem, self.bench.batch, time.perf_counter()
        dataset = self.bench.datasets[(run.target or run).source.name]
        model, tests = self.on(dataset), drawn_tests(dataset, run.setting, run.condition, run.seed)
        with self._generators.replayed(), weights_kept(model):
            test = evaluated(predictor(model), dataset, tests, run.id, "predictions" in run.saves)
        test_seconds = time.perf_counter() - started

        record = replace(
            tested_record(run, problem, test),
            validation_accuracy=self._validation_accuracy,
            kept_step=self.model.kept_step,
            weight_count=weight_count(self.model),
            test_seconds=test_seconds,
        )
        if run.measures:
            training = problem.training(predictor(model), None, model.device)
            with self._generators.replayed(), weights_kept(model):
                inputs = MeasureInputs(self.bench.params, dataset, run.seed, model, training)
                batch.measurements += _measure(run, inputs)
        batch.episodes += test.episodes
        batch.predictions += test.predictions
        batch.runs.append(record)

    @cached_property
    def _validation_accuracy(self) -> float | None:
        training = self.problem.training(predictor(self.model), None, self.model.device)
        with self._generators.replayed(), weights_kept(self.model):
            return training.validate() if training.can_validate else None


def _measure(run: Run, inputs: MeasureInputs) -> list[MeasurementRecord]:
    figures = [figure for name in run.measures for figure in MEASURES[name].take(inputs)]
    if not all(math.isfinite(figure.value) for figure in figures):
        raise ValueError("a measurement is NaN or infinite")
    return [MeasurementRecord(run.id, *figure) for figure in figures]
