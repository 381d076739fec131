"""The global random generators of Python, NumPy and torch, which any method may draw from."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


class GeneratorState:
    """Where they all stand when it is made."""

    def __init__(self) -> None:
        self._python, self._numpy = random.getstate(), np.random.get_state()
        self._torch = torch.get_rng_state()
        self._cuda = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []

    @contextmanager
    def replayed(self) -> Iterator[None]:
        """Draw from here, as often as wanted, and leave the caller's draws as they would be."""
        callers = GeneratorState()
        self._apply()
        try:
            yield
        finally:
            callers._apply()

    def _apply(self) -> None:
        random.setstate(self._python)
        np.random.set_state(self._numpy)
        torch.set_rng_state(self._torch)
        torch.cuda.set_rng_state_all(self._cuda)
