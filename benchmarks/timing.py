"""Timing on one core. CPU time is measured, so that other processes disturb it little."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


@contextmanager
def one_core() -> Iterator[None]:
    torch.set_num_threads(1)
    # The first optimiser imports seconds' worth of modules, which no timed run should pay for.
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])
    with threadpool_limits(1):
        yield


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """The result of `work`, and its seconds."""
    start = time.process_time()
    result = work()
    return result, time.process_time() - start


def seconds_per_call(work: Callable[[], object], *, calls: int = 3, seconds: float = 1.0) -> float:
    """The mean over at least so many calls and seconds, after one call to warm up."""
    work()
    times: list[float] = []
    while len(times) < calls or sum(times) < seconds:
        times.append(timed(work)[1])
    return sum(times) / len(times)
