"""What an exception means for a run."""

import traceback
from bdb import BdbQuit

import torch

from fsbench.errors import Infeasible, UserError
from fsbench.store.records import Batch, Status

OUT_OF_MEMORY = (
    "The GPU ran out of memory. Make the model or episode smaller, or use --devices cpu."
)
# If it runs out within CUDA or its libraries, the error has no class of its own.
SIGNS_OF_NO_MEMORY = "CUDA error: out of memory", "_STATUS_ALLOC_FAILED"
NO_DEBUGGER = "It stopped at a breakpoint, and a worker has no terminal. Run it with --debug."


def verdict(error: BaseException) -> tuple[Status, str]:
    if isinstance(error, UserError):
        return "skipped" if isinstance(error, Infeasible) else "failed", str(error)
    cause = f"{type(error).__name__}: {error}".splitlines()[0]
    if isinstance(error, torch.OutOfMemoryError) or any(s in cause for s in SIGNS_OF_NO_MEMORY):
        cause = OUT_OF_MEMORY
    elif isinstance(error, BdbQuit):
        cause = NO_DEBUGGER
    return "failed", f"{cause}\n{traceback.format_exc()}"


def ran_out_of_gpu_memory(batch: Batch) -> bool:
    return any((record.error or "").startswith(OUT_OF_MEMORY) for record in batch.runs)
