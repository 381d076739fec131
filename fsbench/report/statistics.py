"""Intervals and tests. SciPy is imported late, since most reports need none of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float
    p_value: float


def half_width(std: float, count: int) -> float:
    """Of the 95% t-interval for a mean."""
    from scipy import stats

    return float(stats.t.ppf(0.975, count - 1) * std / count**0.5)


def paired_estimate(differences: np.ndarray) -> Estimate | None:
    """A t-test on differences, [seeds, episodes]. None if there is only one.

    Episodes of one seed share a trained model, so the seed is the unit wherever there are two.
    """
    from scipy import stats

    units = differences.mean(axis=1) if len(differences) > 1 else differences[0]
    if len(units) < 2:
        return None
    mean = float(units.mean())
    if np.ptp(units) < 1e-12:
        # With no spread t is undefined. The sign test still holds.
        p_value = 1.0 if abs(mean) < 1e-12 else stats.binomtest(0, len(units)).pvalue
        return Estimate(mean, mean, mean, float(p_value))
    test = stats.ttest_1samp(units, 0)
    low, high = test.confidence_interval(0.95)
    return Estimate(mean, float(low), float(high), float(test.pvalue))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the chance of any false finding among them all stays below the level."""
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)].tolist()
