"""A process that executes runs on one device, and another for plug-ins.

Each worker is a pool of its own. In a shared pool, the death of one process aborts every run
in flight, and nothing tells which run it held.
"""

import importlib
import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from functools import partial

import torch
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from fsbench.methods.registry import built_in_methods
from fsbench.runner import forking
from fsbench.runner.execute import execute, warm_up
from fsbench.runner.forking import ForkDied, in_a_fork
from fsbench.runner.lifeline import attach_to, deaf_to_ctrl_c
from fsbench.runner.loaded import datasets_of
from fsbench.runner.records import run_record
from fsbench.store.records import Batch
from fsbench.suite.runs import FitRuns

Executor = Callable[[FitRuns, str, int], Batch]
ATTEMPTS = 2
KILLED = (
    "Its worker died twice, most likely killed for lack of memory. "
    "Lower --jobs so that each run has more."
)

# loky replaces a process whose memory has grown, which is welcome here.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given to the executor")


def worker_environment(threads: int) -> dict[str, str]:
    limits = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"
    return dict.fromkeys(limits, str(threads)) | {
        # Without huge pages, FAITH on large graphs takes 1.38 times as long, in page faults.
        "THP_MEM_ALLOC_ENABLE": "1",
        # Otherwise a library that asks whether there is a GPU would make it useless in a fork.
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",
    }


class Worker:
    def __init__(self, device: str, threads: int) -> None:
        self.device, self.threads = device, threads
        self._pools: dict[Executor, ProcessPoolExecutor] = {}  # each of one process
        self._closed = False
        self._lock = threading.Lock()

    def execute(self, runs: FitRuns) -> Batch:
        is_plugin = runs[0].method.plugin is not None
        executor = execute_apart if is_plugin else execute
        for _ in range(ATTEMPTS):
            try:
                batch = self._submit(executor, runs).result()
            except (BrokenProcessPool, ForkDied) as error:
                cause = f"{KILLED}\n{error}"
                self._end_process(executor)
                continue
            # A CUDA error spoils its process for every later run, as a plug-in may.
            failed_on_gpu = self.device != "cpu" and any(r.status == "failed" for r in batch.runs)
            spoilt = not forking.CAN_FORK if is_plugin else failed_on_gpu
            if spoilt:
                self._end_process(executor)
            return batch
        records = (run_record(run, "failed", cause) for run in runs)
        return Batch(runs=[replace(r, device=self.device, threads=self.threads) for r in records])

    def close(self) -> None:
        self._closed = True
        for executor in (execute, execute_apart):
            self._end_process(executor)

    def _submit(self, executor: Executor, runs: FitRuns) -> Future[Batch]:
        with self._lock:
            if self._closed:
                raise CancelledError
            if executor not in self._pools:
                self._pools[executor] = ProcessPoolExecutor(
                    max_workers=1,
                    initializer=attach_to,
                    initargs=(os.getpid(),),
                    env=worker_environment(self.threads),
                )
            with deaf_to_ctrl_c():
                return self._pools[executor].submit(executor, runs, self.device, self.threads)

    def _end_process(self, executor: Executor) -> None:
        with self._lock:
            if pool := self._pools.pop(executor, None):
                pool.shutdown(kill_workers=True)


def execute_apart(runs: FitRuns, device: str, threads: int) -> Batch:
    """In a fork of this process, which itself runs no method and so never changes.

    It holds what is slow to load. It starts no threads and touches no GPU, which a fork would lose.
    """
    if not forking.CAN_FORK:
        return execute(runs, device, threads)
    torch.set_num_threads(1)
    warm_up(torch.device("cpu"))
    for name in ("torch_geometric.nn", "fsbench.nn.graphs.geometric"):
        importlib.import_module(name)
    built_in_methods()
    with suppress(Exception):  # the fork meets the same fault, and records it
        datasets_of(runs)
    return in_a_fork(partial(execute, runs, device, threads))
