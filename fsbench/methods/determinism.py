"""Asking a GPU for the same numbers from the same seed. One thread of a CPU gives them unasked."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

TORCH_SAYS = " does not have a deterministic implementation"


@contextmanager
def repeatable(device: torch.device, warn: Callable[[str], object]) -> Iterator[None]:
    """`warn` hears of each operation for which torch has no deterministic algorithm."""
    if device.type == "cpu":
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # read when cuBLAS is first used
    mode, show, heard = torch.get_deterministic_debug_mode(), warnings.showwarning, set()

    def reword(message: Warning | str, *details: Any, **more: Any) -> None:
        operation, found, _ = str(message).partition(TORCH_SAYS)
        if not found:
            show(message, *details, **more)
        elif operation not in heard:
            heard.add(operation)
            warn(
                f"torch has no deterministic algorithm for {operation} on this GPU, so one seed "
                "may give different numbers."
            )

    with warnings.catch_warnings():
        warnings.filterwarnings("always", f".*{TORCH_SAYS}")
        warnings.showwarning = reword
        torch.set_deterministic_debug_mode(mode or "warn")
        try:
            yield
        finally:
            torch.set_deterministic_debug_mode(mode)
