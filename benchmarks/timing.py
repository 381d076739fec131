"""Timing on one core. CPU time is measured, so that other processes disturb it little."""

import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from torch.optim.optimizer import register_optimizer_step_post_hook

from fsbench.runner.worker import worker_environment

Result = TypeVar("Result")


def isolated(work: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """The result of `work` in a new process that is set up like a worker, and its peak in MB."""
    os.environ.update(worker_environment(threads=1))
    context = get_context("forkserver")
    # Each takes seconds to import, which no timed run should pay for.
    context.set_forkserver_preload(["torch._dynamo", "torch_geometric", __name__])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(work, *arguments).result(), pool.submit(peak_megabytes).result()


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result of `work`, and its seconds."""
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def timed_steps(train: Callable[[], Result]) -> tuple[Result, float]:
    """The result of `train`, and the mean seconds of its optimiser's steps after the first."""
    ends: list[float] = []
    with register_optimizer_step_post_hook(lambda *_: ends.append(time.process_time())):
        result = train()
    return result, (ends[-1] - ends[0]) / (len(ends) - 1)


def seconds_per_call(work: Callable[[], object], *, calls: int = 3, seconds: float = 1.0) -> float:
    """The mean over at least so many calls and seconds, after one call to warm up."""
    work()
    times: list[float] = []
    while len(times) < calls or sum(times) < seconds:
        times.append(timed(work)[1])
    return sum(times) / len(times)
