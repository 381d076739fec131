"""Scheduling runs on this machine."""

from collections.abc import Callable, Generator, Sequence
from queue import SimpleQueue

from joblib import Parallel, delayed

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

    def execute(runs: FitRuns) -> Batch:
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
        yield from parallel(delayed(execute)(runs) for runs in fits)
    finally:
        for worker in workers:
            worker.close()
