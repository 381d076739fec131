"""Choosing devices, and dealing workers out to them."""

import re
from itertools import cycle, islice

import joblib
import torch

from fsbench.errors import UserError


def parse_devices(text: str) -> list[str]:
    """The devices that `--devices` names, each checked to exist."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    names = re.split(r"[,\s]+", text.strip().lower())
    if names == ["auto"]:
        return gpus or ["cpu"]
    devices = [device for name in names for device in (gpus if name == "cuda" and gpus else [name])]
    for device in devices:
        if device not in ("cpu", *gpus):
            raise UserError(
                f"This machine has no device '{device}'. "
                f"Choose from: {', '.join(['auto', 'cpu', *gpus])}."
            )
    return list(dict.fromkeys(devices))


def assign_workers(devices: list[str], jobs: int | None, threads: int) -> list[str]:
    """A device for each worker. By default there is one per GPU, or as many as fill the cores."""
    filling = max(joblib.cpu_count() // threads, 1) if devices == ["cpu"] else len(devices)
    return list(islice(cycle(devices), jobs or filling))
