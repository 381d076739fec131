"""Scheduling runs on this machine."""

from collections.abc import Callable, Generator, Sequence
from queue import SimpleQueue

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from fsbench.runner.execute import execute
from fsbench.runner.worker import Worker
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns


def run_locally(
    fits: Sequence[FitRuns], devices: Sequence[str], threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, None]:
    """Give each fit to the next idle worker. `save` gets a result the moment that it exists."""
    workers = [Worker(device, threads) for device in devices[: len(fits)]]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def on_an_idle_worker(runs: FitRuns) -> Batch:
        worker = idle.get()
        try:
            batch = worker.execute(runs)
            save(batch)
            return batch
        finally:
            idle.put(worker)

    # joblib's threads only wait, each for a worker's process.
    parallel = Parallel(len(workers), "threading", return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(delayed(on_an_idle_worker)(runs) for runs in fits)
    finally:
        for worker in workers:
            worker.close()


def run_in_this_process(
    fits: Sequence[FitRuns], device: str, threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, None]:
    """For a debugger. The first failure ends it."""
    for runs in fits:
        with threadpool_limits(threads):
            save(batch := execute(runs, device, threads, debug=True))
        yield batch
