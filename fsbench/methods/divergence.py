"""Telling a training that diverged from a `predict` that is at fault."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn
from torch.nn.parameter import is_lazy

from fsbench.protocol.curves import Curves
from fsbench.protocol.scoring import BadScores


class Diverged(Exception):
    """Training left numbers that are NaN or infinite."""


@contextmanager
def divergence_named(model: nn.Module, curves: Curves) -> Iterator[None]:
    """Give the cause of a failure that follows from divergence, and not its symptom."""
    try:
        yield
    except (BadScores, RuntimeError, ValueError) as error:
        spoilt = _spoilt_weight(model)
        if spoilt or (curves.divergence and isinstance(error, BadScores)):
            cause = curves.divergence or f"Training left NaN weights in `{spoilt}`."
            advice = "Lower `lr`, or look for a root, a logarithm or a division at 0."
            raise Diverged(f"{cause} {advice}") from error
        raise


def _spoilt_weight(model: nn.Module) -> str | None:
    weights = ((name, w) for name, w in model.named_parameters() if not is_lazy(w))
    return next((name for name, w in weights if w.detach().abs().sum().isnan()), None)
