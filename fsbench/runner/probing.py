"""Trying a GPU. torch counts some that it cannot use, as when its build lacks their kernels."""

import subprocess
import sys
from functools import cache
from typing import NamedTuple

PATIENCE_SECONDS = 120
PROBE = """
import sys, torch
try:
    x = torch.ones(8, 8, device=sys.argv[1])
    (x @ x).sum().item()
    print(torch.cuda.mem_get_info(x.device)[0])
except Exception as error:
    print(str(error).strip().partition("\\n")[0].rstrip("."))
"""


class Probe(NamedTuple):
    free_bytes: int = 0
    fault: str | None = None


@cache
def probed(gpu: str) -> Probe:
    """In a process of its own, since one that has touched a GPU holds its memory to the end."""
    command = [sys.executable, "-P", "-c", PROBE, gpu]
    try:
        ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return Probe(fault=f"it did not answer in {PATIENCE_SECONDS} seconds")
    answer = ended.stdout.strip().rpartition("\n")[2]
    if answer.isdecimal():
        return Probe(free_bytes=int(answer))
    return Probe(fault=answer or f"trying it ended with the code {ended.returncode}")
