"""What a run is computed on, and how much of its memory it takes."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch


@cache
def processor_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    # On Linux, `platform` knows only the architecture.
    return _field("/proc/cpuinfo", "model name") or platform.processor() or platform.machine()


class PeakMemory:
    """The most bytes held since it was made: by this process, or by tensors on a GPU."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._known = device, False
        if device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(device)
            return
        # Only Linux can forget a process's peak, which may be that of an earlier run.
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
            self._known = True

    def read(self) -> int | None:
        if self._device.type == "cuda":
            return torch.cuda.max_memory_allocated(self._device)
        peak = _field("/proc/self/status", "VmHWM") if self._known else None
        return int(peak.removesuffix("kB")) * 1024 if peak else None


def _field(file: str, name: str) -> str | None:
    with suppress(OSError):
        if found := re.search(rf"^{name}\s*:\s*(.+)", Path(file).read_text(), re.MULTILINE):
            return found[1]
    return None
