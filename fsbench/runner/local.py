"""Scheduling runs on this machine."""

import logging
from collections.abc import Callable, Generator, Sequence
from queue import SimpleQueue

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from fsbench.report.layout import counted
from fsbench.runner.devices import with_less_company
from fsbench.runner.execute import execute
from fsbench.runner.verdicts import ran_out_of_gpu_memory
from fsbench.runner.worker import Worker
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns

log = logging.getLogger(__name__)


def run_locally(
    fits: Sequence[FitRuns], devices: Sequence[str], threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, None]:
    """`save` gets a result the moment that it exists.

    Fits that exhaust a shared GPU's memory wait for the rest, and are tried with less company.
    """
    while fits:
        devices = devices[: len(fits)]
        fits = yield from _run_round(fits, devices, threads, save)
        devices = with_less_company(devices)
        if fits:
            log.warning(
                f"A shared GPU ran out of memory. Trying {counted(len(fits), 'fit')} again, "
                f"{min(len(devices), len(fits))} at a time."
            )


def _run_round(
    fits: Sequence[FitRuns], devices: Sequence[str], threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, list[FitRuns]]:
    """Give each fit to the next idle worker. Returns those that were crowded out."""
    workers, crowded_out = [Worker(device, threads) for device in devices], []
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def on_an_idle_worker(runs: FitRuns) -> Batch | None:
        worker = idle.get()
        try:
            batch = worker.execute(runs)
            is_shared = worker.device != "cpu" and devices.count(worker.device) > 1
            if is_shared and ran_out_of_gpu_memory(batch):
                crowded_out.append(runs)
                return None
            save(batch)
            return batch
        finally:
            idle.put(worker)

    # joblib's threads only wait, each for a worker's process.
    parallel = Parallel(len(workers), "threading", return_as="generator_unordered", batch_size=1)
    try:
        yield from filter(None, parallel(delayed(on_an_idle_worker)(runs) for runs in fits))
    finally:
        for worker in workers:
            worker.close()
    return crowded_out


def run_in_this_process(
    fits: Sequence[FitRuns], device: str, threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, None]:
    """For a debugger. The first failure ends it."""
    for runs in fits:
        with threadpool_limits(threads):
            save(batch := execute(runs, device, threads, debug=True))
        yield batch
