"""Choosing devices that work, and dealing workers out to them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, cycle, islice, zip_longest

import joblib
import torch

from fsbench.errors import UserError, warn_once
from fsbench.runner.probing import probed

BYTES_PER_WORKER = 2 * 2**30  # a guess at CUDA's own memory and a large built-in fit's


def parse_devices(text: str) -> list[str]:
    """The devices that `--devices` names, each checked to work."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    names = re.split(r"[,\s]+", text.strip().lower())
    if names == ["auto"]:
        faults = _faults(gpus)
        usable = [gpu for gpu in gpus if gpu not in faults] or ["cpu"]
        for fault in faults.values():
            warn_once(f"{fault} Using {', '.join(usable)}.")
        return usable
    devices = [device for name in names for device in (gpus if name == "cuda" and gpus else [name])]
    for device in devices:
        if device not in ("cpu", *gpus):
            raise UserError(
                f"This machine has no device '{device}'. "
                f"Choose from: {', '.join(['auto', 'cpu', *gpus])}."
            )
    devices = list(dict.fromkeys(devices))
    for fault in _faults([device for device in devices if device != "cpu"]).values():
        raise UserError(f"{fault} Name another device, or cpu.")
    return devices


def _faults(gpus: Sequence[str]) -> dict[str, str]:
    with ThreadPoolExecutor() as pool:
        probes = dict(zip(gpus, pool.map(probed, gpus), strict=True))
    return {
        gpu: f"torch {torch.__version__} cannot use {gpu}: {probe.fault}."
        for gpu, probe in probes.items()
        if probe.fault
    }


def assign_workers(devices: list[str], jobs: int | None, threads: int) -> list[str]:
    """A device for each worker. By default they fill the cores, as far as GPUs' memory allows."""
    if jobs:
        return list(islice(cycle(devices), jobs))
    most = max(allocated_cores() // threads, len(devices))
    room = ([device] * (most if device == "cpu" else _room_on(device)) for device in devices)
    in_turn = filter(None, chain.from_iterable(zip_longest(*room)))
    return list(islice(in_turn, most))


def _room_on(gpu: str) -> int:
    return max(probed(gpu).free_bytes // BYTES_PER_WORKER, 1)


def allocated_cores() -> int:
    """joblib reads the affinity and a cgroup's quota. SLURM may grant fewer and enforce neither."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    cores: int = joblib.cpu_count()
    return min(cores, int(granted)) if granted.isdecimal() else cores


def with_less_company(workers: Sequence[str]) -> list[str]:
    """Half as many on each GPU, rounded up, and none on the CPU."""
    counts = Counter(device for device in workers if device != "cpu")
    shares = ([gpu] * -(-count // 2) for gpu, count in counts.items())
    return list(filter(None, chain.from_iterable(zip_longest(*shares))))
