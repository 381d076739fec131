"""Calling a function in a copy of this process, which is then thrown away."""

import multiprocessing
import os
import sys
from collections.abc import Callable
from typing import TypeVar

from fsbench.runner.lifeline import attach_to

Value = TypeVar("Value")
CAN_FORK = sys.platform == "linux"  # macOS has fork too, but its system libraries do not survive it


class ForkDied(Exception):
    """The copy ended without an answer."""


def in_a_fork(function: Callable[[], Value]) -> Value:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    parent = os.getpid()

    def answer() -> None:
        attach_to(parent)
        sender.send(function())

    child = multiprocessing.get_context("fork").Process(target=answer)
    child.start()
    sender.close()
    try:
        # Its own children may hold the pipe open after its death.
        while child.is_alive() and not receiver.poll(0.2):
            pass
        if not receiver.poll():
            raise EOFError
        return receiver.recv()
    except (EOFError, OSError):
        child.join()
        raise ForkDied(f"The process ended with the code {child.exitcode}.") from None
    finally:
        receiver.close()
        child.join(timeout=1)  # a thread that it left behind would keep it alive
        child.kill()
        child.join()
