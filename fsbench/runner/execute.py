"""Doing one fit or one trial, in a worker. Whatever happens, the result is a batch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from fsbench.data.dataset import Dataset
from fsbench.errors import Infeasible
from fsbench.methods.base import Method
from fsbench.methods.determinism import repeatable
from fsbench.methods.parameter_files import files_unchanged
from fsbench.protocol.curves import Curves
from fsbench.runner.evaluating import Bench, train_and_test
from fsbench.runner.loaded import datasets_of
from fsbench.runner.machine import processor_name
from fsbench.runner.records import now, run_record
from fsbench.runner.validating import validated_draws
from fsbench.runner.verdicts import verdict
from fsbench.store.records import Batch, CurveRecord
from fsbench.suite.runs import FitRuns, Run


def execute(runs: FitRuns, device: str, threads: int, *, debug: bool = False) -> Batch:
    """With `debug`, an exception is let through."""
    torch.set_num_threads(threads)
    started_at, curves, processor = now(), Curves(), None
    try:
        processor = processor_name(torch.device(device))
        perform = partial(_perform, runs, datasets_of(runs), torch.device(device), curves, debug)
        method = runs[0].method
        batch = _in_its_sandbox(runs[0], perform) if method.plugin else perform(method.load())
        torch.cuda.empty_cache()  # for the workers that share this one's GPU
    except (Exception, SystemExit) as error:
        if debug and not isinstance(error, Infeasible):
            raise
        batch = Batch(runs=[run_record(run, *verdict(error)) for run in runs])
    for record in batch.runs:
        record.started_at, record.processor = started_at, processor
        record.device, record.threads = device, threads
    # Those of a failed fit too, since they may show why it failed.
    if fit_id := runs[0].fit_id:
        batch.curves = [CurveRecord(fit_id, *point) for point in curves.points]
    return batch


def _in_its_sandbox(first: Run, perform: Callable[[type[Method]], Batch]) -> Batch:
    plugin = first.method.plugin
    assert plugin
    with files_unchanged(first.params, plugin.path.parent, first.file_checksums):
        method, sandbox = first.method.start()
        with sandbox:
            batch = perform(method)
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
    runs: FitRuns,
    datasets: dict[str, Dataset],
    device: torch.device,
    curves: Curves,
    debug: bool,
    method: type[Method],
) -> Batch:
    batch, first = Batch(), runs[0]
    params = method.Params.model_validate(first.params, strict=False)
    with repeatable(device, lambda text: batch.warnings.append(f"{method.name}: {text}")):
        if first.setting and not method.control:
            warm_up(device)
        if first.is_trial:
            batch.runs = validated_draws(runs, method, params, datasets[first.source.name], device)
        else:
            train_and_test(runs, Bench(method, params, datasets, device, curves, batch, debug))
    return batch


def warm_up(device: torch.device) -> None:
    """A process's first optimiser spends seconds on imports, which are not a method's time."""
    torch.optim.SGD([torch.zeros(1, device=device)])
