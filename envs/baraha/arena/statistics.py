"""Means with confidence intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float

    @property
    def interval(self) -> list[float]:
        return [self.low, self.high]


def estimate(samples: np.ndarray, lowest: float = -np.inf, highest: float = np.inf) -> Estimate:
    """The mean of independent samples with Student's 95% interval, kept within what the quantity can be."""
    samples = np.asarray(samples, np.float64)
    count, mean = len(samples), float(samples.mean())
    margin = stdtrit(count - 1, 0.975) * samples.std(ddof=1) / np.sqrt(count) if count > 1 else np.inf
    return Estimate(mean, float(max(mean - margin, lowest)), float(min(mean + margin, highest)))
