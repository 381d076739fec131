"""Scheduling runs on a Dask cluster. Its workers need the data, but not the database."""

import multiprocessing
import threading
from collections.abc import Callable, Generator, Sequence
from typing import Any

from joblib import Parallel, delayed, parallel_config

from fsbench.errors import UserError
from fsbench.runner.devices import parse_devices
from fsbench.runner.worker import Worker
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns

QUEUED_FITS = 1000  # enough for workers that join later
_thread = threading.local()


def run_on_cluster(
    fits: Sequence[FitRuns], address: str, devices: str, threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, None]:
    with _connect(address) as client, parallel_config("dask", client=client) as config:
        # With one Dask worker joblib would run everything here, and with none it would give up.
        config["backend"].effective_n_jobs = lambda _: QUEUED_FITS
        parallel = Parallel(
            -1, return_as="generator_unordered", batch_size=1, pre_dispatch=QUEUED_FITS
        )
        try:
            for batch in parallel(delayed(_execute)(runs, devices, threads) for runs in fits):
                save(batch)
                yield batch
        except UserError:
            raise
        except Exception as error:
            raise UserError(
                f"The cluster at {address} failed: {error!r}. Finished runs are kept, "
                "and the same command resumes."
            ) from error


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise UserError("--scheduler needs Dask. Install the extra fsbench[cluster].") from None
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}: {error}") from error


def _execute(runs: FitRuns, devices: str, threads: int) -> Batch:
    """Each Dask thread has a process of its own, since runs cannot share torch's generator."""
    wanted = parse_devices(devices)[0], threads
    worker = getattr(_thread, "worker", None)
    if worker is None or (worker.device, worker.threads) != wanted:
        if worker is not None:
            worker.close()
        # Dask's workers are daemons, which may have no children. Ours end with their parent.
        multiprocessing.current_process().daemon = False
        worker = _thread.worker = Worker(*wanted)
    return worker.execute(runs)
