"""What a method can change for its whole process, saved so that it can be put back."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
import torch

# Functions are watched in these modules, in all of fsbench's, and in the classes that they hold.
WATCHED = {
    *("math", "random", "numpy", "numpy.linalg", "numpy.random", "scipy.sparse"),
    *("torch", "torch.autograd", "torch.linalg", "torch.optim"),
    *("torch.nn", "torch.nn.functional", "torch.nn.init", "torch.nn.utils"),
}


class Switch(NamedTuple):
    read: Callable[[], Any]
    write: Callable[[Any], object]
    default: Any  # in a new process

    def set(self, value: Any) -> None:
        if self.read() != value:
            self.write(value)


def _flag(backend: ModuleType, name: str, default: bool) -> Switch:
    return Switch(partial(getattr, backend, name), partial(setattr, backend, name), default)


def _set_default_device(device: str) -> None:
    # Naming the CPU would pass every call of torch through Python.
    torch.set_default_device(None if device == "cpu" else device)


def _matmul_precision() -> str | None:
    with suppress(RuntimeError):  # if it was set through the flags of a single back end
        return torch.get_float32_matmul_precision()
    return None


def _set_matmul_precision(precision: str | None) -> None:
    if precision:
        torch.set_float32_matmul_precision(precision)


SWITCHES = [
    Switch(torch.get_default_dtype, torch.set_default_dtype, torch.float32),
    Switch(lambda: str(torch.get_default_device()), _set_default_device, "cpu"),
    Switch(torch.is_grad_enabled, torch.set_grad_enabled, True),
    Switch(torch.is_anomaly_enabled, torch.set_anomaly_enabled, False),
    Switch(torch.get_deterministic_debug_mode, torch.set_deterministic_debug_mode, 0),
    Switch(_matmul_precision, _set_matmul_precision, "highest"),
    Switch(
        partial(torch.is_autocast_enabled, "cpu"), partial(torch.set_autocast_enabled, "cpu"), False
    ),
    _flag(torch.backends.mkldnn, "enabled", True),
    _flag(torch.backends.cudnn, "benchmark", False),
    _flag(torch.backends.cudnn, "deterministic", False),
    Switch(
        np.geterr,
        lambda modes: np.seterr(**modes),
        {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"},
    ),
]


def reset_switches() -> None:
    for switch in SWITCHES:
        switch.set(switch.default)


class GlobalState:
    """The switches, threads, folder, environment, import path and functions, as they are now."""

    def __init__(self) -> None:
        self._switches = [switch.read() for switch in SWITCHES]
        self._threads, self._folder = torch.get_num_threads(), os.getcwd()  # noqa: PTH109
        self._environment, self._path = dict(os.environ), [*sys.path]
        self._members = [(owner, dict(vars(owner))) for owner in _watched()]

    def apply(self) -> None:
        # Functions come first, since the rest calls them.
        for owner, members in self._members:
            _restore_members(owner, members)
        for switch, value in zip(SWITCHES, self._switches, strict=True):
            switch.set(value)
        torch.set_num_threads(self._threads)
        with suppress(FileNotFoundError):
            os.chdir(self._folder)
        for name in os.environ.keys() - self._environment.keys():
            del os.environ[name]
        os.environ.update(self._environment)
        sys.path[:] = self._path


def _watched() -> Iterator[Any]:
    names = [name for name in sys.modules if name in WATCHED or name.startswith("fsbench.")]
    modules = [sys.modules[name] for name in names]
    members = (member for module in modules for member in vars(module).values())
    yield from modules
    # `isinstance` would ask a member for its class, and some of torch's then warn.
    yield from {member for member in members if issubclass(type(member), type)}


def _restore_members(owner: Any, members: dict[str, Any]) -> None:
    now, is_ours = vars(owner), getattr(owner, "__name__", "").startswith("fsbench.")
    for name, member in members.items():
        # A library's other values may be its own records, which must not go back.
        if now.get(name) is not member and (callable(member) or (is_ours and name.isupper())):
            setattr(owner, name, member)
    if isinstance(owner, type):
        # A method that a class had only inherited, as Tensor's are.
        for name in now.keys() - members.keys():
            if callable(now[name]) and any(name in vars(base) for base in owner.__mro__[1:]):
                delattr(owner, name)
