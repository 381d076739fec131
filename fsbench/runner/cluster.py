"""Scheduling runs on a Dask cluster. Its workers need the data, but not the database."""

import logging
import multiprocessing
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from fsbench.errors import UserError, warn_once
from fsbench.runner.devices import parse_devices
from fsbench.runner.worker import Worker
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns

QUEUED_FITS = 1000  # enough for workers that join later
NOISY = (
    *("asyncio", "tornado.application", "distributed.batched", "distributed.client"),
    *("distributed.comm", "distributed.comm.tcp", "distributed.core", "distributed.utils"),
)
_thread = threading.local()


def run_on_cluster(
    fits: Sequence[FitRuns], address: str, devices: str, threads: int, save: Callable[[Batch], None]
) -> Generator[Batch, None, None]:
    """Not through joblib's back end for Dask, which waits for ever on a task that Dask gives up."""
    with _dask_silenced(), _connect(address) as client:
        from distributed import as_completed

        try:
            execute = partial(_execute, devices=_of_one_kind(client, devices), threads=threads)
            submitted = (
                client.submit(partial(execute, runs), pure=False, priority=-place)
                for place, runs in enumerate(fits)
            )
            futures = as_completed(islice(submitted, QUEUED_FITS))
            for future in futures:
                save(batch := future.result())
                future.release()
                futures.update(islice(submitted, 1))
                yield batch
        except UserError:
            raise
        except Exception as error:
            lost = client.status != "running" or isinstance(error, CancelledError)
            cause = "its scheduler no longer answers" if lost else repr(error)
            raise UserError(
                f"The cluster at {address} failed: {cause}. Finished runs are kept, "
                "and the same command resumes."
            ) from error


def _of_one_kind(client: Any, devices: str) -> str:
    """`auto` must not mean a GPU on some workers and the CPU on others, which round differently."""
    if devices.strip().lower() != "auto":
        return devices
    on_cpu = [found == ["cpu"] for found in client.run(parse_devices, devices).values()]
    if any(on_cpu) and not all(on_cpu):
        warn_once("Some of the cluster's workers have no usable GPU, so all use the CPU.")
    return "cpu" if any(on_cpu) else "cuda" if on_cpu else devices


@contextmanager
def _dask_silenced() -> Iterator[None]:
    """It logs a traceback for each broken connection, and we say what matters in one line."""
    loggers = [logging.getLogger(name) for name in NOISY]
    before = [logger.disabled for logger in loggers]
    try:
        for logger in loggers:
            logger.disabled = True
        yield
    finally:
        for logger, disabled in zip(loggers, before, strict=True):
            logger.disabled = disabled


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
