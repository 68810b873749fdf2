"""Means, confidence intervals and ratings, from sums that take the same memory for any number of samples."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, stdtrit

_ELO = 400 / np.log(10)


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def interval(self) -> list[float]:
        return [self.low, self.high]


@dataclass(frozen=True)
class Moments:
    """Of independent samples of a vector."""

    count: int
    total: np.ndarray  # [F]
    products: np.ndarray  # [F, F]

    @classmethod
    def of(cls, samples: np.ndarray) -> "Moments":
        """From [N, F]."""
        samples = np.asarray(samples, np.float64)
        return cls(len(samples), samples.sum(axis=0), np.einsum("ni,nj->ij", samples, samples))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.count + other.count, self.total + other.total, self.products + other.products)

    def estimate(self, weights: np.ndarray, lowest: float, highest: float) -> Estimate:
        """The mean of `weights @ sample`, which lies between the two bounds.

        The interval is Student's, after adding one sample at each bound. Without those it would have no width when a
        few samples happen to agree, and be too narrow for a rare outcome. With many samples they make no difference.
        """
        total, squares = float(weights @ self.total), float(weights @ self.products @ weights)
        lowest, highest = float(lowest), float(highest)
        count, mean = self.count + 2, total / self.count
        middle = (total + lowest + highest) / count
        variance = max(0.0, squares + lowest**2 + highest**2 - count * middle**2) / (count - 1)
        margin = float(stdtrit(count - 1, 0.975)) * (variance / count) ** 0.5
        return Estimate(mean, max(lowest, min(mean, middle - margin)), min(highest, max(mean, middle + margin)))


def bounded_mean(samples: np.ndarray, lowest: float, highest: float) -> Estimate:
    return Moments.of(np.asarray(samples)[:, None]).estimate(np.ones(1), lowest, highest)


def blended_mean(leads: np.ndarray, base: Estimate, plain: np.ndarray, step: float) -> Estimate:
    """The best blend of two unbiased estimates of one mean: `base.mean + leads`, and `plain`, both by sample.

    Sample i counts as A + w (P - A), where A and P are its two estimates. Since P - A has a mean of 0, this is a
    control variate, and the variance is least at w = -Cov(A, P - A) / Var(P - A). Each sample's weight is fitted to
    the other samples alone, which keeps the blend exactly unbiased. `base` is independent of the samples.

    The leads have a long tail, which a few samples often miss, and Student's interval is then too narrow. So as in
    `Moments.estimate` two samples are added: here `step` above the mean and `step` below it.
    """
    adjusted = base.mean + leads
    gaps = plain - adjusted
    spread = _covariance_of_the_others(gaps, gaps)
    weights = np.divide(-_covariance_of_the_others(adjusted, gaps), spread, np.zeros(len(gaps)), where=spread > 1e-9)
    weights = weights.clip(0, 1)
    samples = adjusted + weights * gaps

    count, mean = len(samples) + 2, float(samples.mean())
    variance = (float(np.sum((samples - mean) ** 2)) + 2 * step**2) / (count - 1)
    margin = float(stdtrit(count - 1, 0.975)) * math.sqrt(variance / count)
    margin_of_base = float(1 - weights.mean()) * (base.high - base.low) / 2
    margin = math.hypot(margin, margin_of_base)
    return Estimate(mean, mean - margin, mean + margin)


def _covariance_of_the_others(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each sample, the sum of products about the means over all the other samples."""
    others = max(1, len(first) - 1)
    products = first * second
    return (products.sum() - products) - (first.sum() - first) * (second.sum() - second) / others


def summed(first: Estimate, second: Estimate) -> Estimate:
    """The sum of two independent estimates."""
    mean = first.mean + second.mean
    below, above = (math.hypot(first[end] - first.mean, second[end] - second.mean) for end in (1, 2))
    return Estimate(mean, mean - below, mean + above)


def seats_outdone(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each deal, how often a seat of `first` is paid more than one of `second`. Both are [seat, hand, deal]."""
    return np.sum([(seat > second).sum(axis=(0, 1)) for seat in first], axis=0)


def rate(wins: Moments) -> list[Estimate]:
    """Bradley-Terry ratings on the Elo scale, with a mean of 0.

    A sample of `wins` is a deal's matrix, flattened, of the times that bot i outdid bot j.
    """
    bots = round(len(wins.total) ** 0.5)
    # Half a win each way keeps the rating of an unbeaten bot finite, and its interval wide.
    prior = (1 - np.eye(bots)) / 2
    won = wins.total.reshape(bots, bots) + prior
    met = won + won.T
    strength = np.zeros(bots)
    for _ in range(100):  # Newton's method.
        chance = expit(strength[:, None] - strength)
        curvature = met * chance * chance.T
        inverse = np.linalg.pinv(np.diag(curvature.sum(axis=1)) - curvature, rcond=1e-10, hermitian=True)
        step = inverse @ (won - met * chance).sum(axis=1)
        strength += step / max(1.0, abs(step).max())
        if abs(step).max() < 1e-9:
            break

    # A deal's results depend on each other, so the variance comes from each whole deal's pull on the ratings. As in
    # `estimate`, each pair also gets one deal won each way, of the usual size.
    pull = ((np.eye(bots)[:, :, None] - np.eye(bots)[:, None, :]) * chance.T).reshape(bots, -1)
    added = 2 * prior * np.maximum(1, met / wins.count) ** 2
    spread = pull @ (wins.products + np.diag(added.ravel())) @ pull.T
    margins = stdtrit(wins.count + 1, 0.975) * np.sqrt(np.diag(inverse @ spread @ inverse).clip(min=0))
    return [
        Estimate(float(middle), float(middle - margin), float(middle + margin))
        for middle, margin in zip(_ELO * strength, _ELO * margins, strict=True)
    ]
