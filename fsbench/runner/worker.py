"""A process that executes runs on one device.

Each worker is a pool of its own. In a shared pool, the death of one process aborts every run
in flight, and nothing tells which run it held.
"""

import os
import threading
import warnings
from concurrent.futures import CancelledError, Future
from dataclasses import replace

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from fsbench.runner.execute import execute
from fsbench.runner.lifeline import attach_to
from fsbench.runner.records import run_record
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns

ATTEMPTS = 2
KILLED = (
    "Its worker died twice, most likely killed for lack of memory. "
    "Lower --jobs so that each run has more."
)

# loky replaces a process whose memory has grown, which is welcome here.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


def worker_environment(threads: int) -> dict[str, str]:
    limits = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"
    # Without huge pages, a step on large graphs spends half of its time in page faults.
    return dict.fromkeys(limits, str(threads)) | {"THP_MEM_ALLOC_ENABLE": "1"}


class Worker:
    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self._pool: ProcessPoolExecutor | None = None
        self._closed = False
        self._lock = threading.Lock()

    def execute(self, runs: FitRuns) -> Batch:
        for _ in range(ATTEMPTS):
            try:
                batch = self._submit(runs).result()
            except BrokenProcessPool as error:
                cause = f"{KILLED}\n{error}"
                self._end_process()
                continue
            if batch.runs[0].status == "failed" and self.device != "cpu":
                # A CUDA error spoils its process for every later run.
                self._end_process()
            return batch
        records = (run_record(run, "failed", cause) for run in runs)
        return Batch(runs=[replace(r, device=self.device, threads=self.threads) for r in records])

    def close(self) -> None:
        self._closed = True
        self._end_process()

    def _submit(self, runs: FitRuns) -> Future[Batch]:
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    max_workers=1,
                    initializer=attach_to,
                    initargs=(os.getpid(),),
                    env=worker_environment(self.threads),
                )
            return self._pool.submit(execute, runs, self.device, self.threads)

    def _end_process(self) -> None:
        with self._lock:
            if self._pool is not None:
                self._pool.shutdown(kill_workers=True)
                self._pool = None
