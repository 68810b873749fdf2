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
    """The count, sum and sum of outer products of independent samples of a vector of F figures."""

    count: int
    total: np.ndarray  # [F]
    products: np.ndarray  # [F, F]

    @classmethod
    def of(cls, samples: np.ndarray) -> "Moments":
        """The moments of `samples` [N, F]."""
        samples = np.asarray(samples, np.float64)
        return cls(len(samples), samples.sum(axis=0), np.einsum("ni,nj->ij", samples, samples))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.count + other.count, self.total + other.total, self.products + other.products)

    def estimate(self, weights: np.ndarray, lowest: float, highest: float) -> Estimate:
        """The mean of `weights @ sample`, which lies between the two bounds.

        The interval is Student's, after adding one sample at each bound. Without those it would have no width when a
        few samples happen to agree, and be too narrow for a rare outcome. With many samples they make no difference.
        """
        lowest, highest = float(lowest), float(highest)
        total = float(weights @ self.total)
        mean = total / self.count

        count = self.count + 2
        centre = (total + lowest + highest) / count
        squares = float(weights @ self.products @ weights) + lowest**2 + highest**2
        margin = _student_margin(max(0.0, squares - count * centre**2), count)
        low = max(lowest, min(mean, centre - margin))
        high = min(highest, max(mean, centre + margin))
        return Estimate(mean, low, high)


def _student_margin(squared_deviations: float, count: int) -> float:
    """Half the width of the 95% interval of a mean, from the samples' sum of squares about it."""
    variance = squared_deviations / (count - 1)
    return float(stdtrit(count - 1, 0.975)) * (variance / count) ** 0.5


def bounded_mean(samples: np.ndarray, lowest: float, highest: float) -> Estimate:
    """The mean of samples [N] that lie between two bounds, as `Moments.estimate` finds it."""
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

    mean = float(samples.mean())
    margin_of_samples = _student_margin(float(np.sum((samples - mean) ** 2)) + 2 * step**2, len(samples) + 2)
    margin_of_base = float(1 - weights.mean()) * (base.high - base.low) / 2
    margin = math.hypot(margin_of_samples, margin_of_base)
    return Estimate(mean, mean - margin, mean + margin)


def _covariance_of_the_others(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each sample, the sum of products about the means over all the other samples."""
    others = max(1, len(first) - 1)
    products = first * second
    return (products.sum() - products) - (first.sum() - first) * (second.sum() - second) / others


def summed(first: Estimate, second: Estimate) -> Estimate:
    """The sum of two independent estimates."""
    mean = first.mean + second.mean
    below = math.hypot(first.mean - first.low, second.mean - second.low)
    above = math.hypot(first.high - first.mean, second.high - second.mean)
    return Estimate(mean, mean - below, mean + above)


def seats_outdone(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each deal, how often a seat of `first` is paid more than one of `second`. Both are [seat, hand, deal]."""
    return np.sum([(seat > second).sum(axis=(0, 1)) for seat in first], axis=0)


def rate(wins: Moments) -> list[Estimate]:
    """Bradley-Terry ratings on the Elo scale, with a mean of 0.

    In that model bot i outdoes bot j with probability p_ij = sigmoid(strength_i - strength_j). A sample of `wins` is
    one deal's matrix [bot, bot], flattened, of the times that bot i outdid bot j.
    """
    bots = round(len(wins.total) ** 0.5)
    # Half a win each way keeps the rating of an unbeaten bot finite, and its interval wide.
    prior = (1 - np.eye(bots)) / 2
    won = wins.total.reshape(bots, bots) + prior
    met = won + won.T

    # Maximise the log-likelihood by Newton's method. Adding a constant to all strengths changes nothing, so the
    # Hessian is singular, and its pseudo-inverse keeps their mean at 0.
    strength = np.zeros(bots)
    for _ in range(100):
        probability = expit(strength[:, None] - strength)
        gradient = (won - met * probability).sum(axis=1)
        curvature = met * probability * probability.T
        inverse_hessian = np.linalg.pinv(np.diag(curvature.sum(axis=1)) - curvature, rcond=1e-10, hermitian=True)
        step = inverse_hessian @ gradient
        strength += step / max(1.0, abs(step).max())
        if abs(step).max() < 1e-9:
            break

    # A deal's results depend on each other, so the variance is the sandwich estimator H^-1 G H^-1, where G sums the
    # outer products of whole deals' gradients. As in `estimate`, each pair also gets one deal won each way.
    winner_less_loser = np.eye(bots)[:, :, None] - np.eye(bots)[:, None, :]  # [bot, winner, loser]
    gradient_of_a_win = (winner_less_loser * probability.T).reshape(bots, -1)
    added_deals = 2 * prior * np.maximum(1, met / wins.count) ** 2
    gradient_products = gradient_of_a_win @ (wins.products + np.diag(added_deals.ravel())) @ gradient_of_a_win.T
    variances = np.diag(inverse_hessian @ gradient_products @ inverse_hessian).clip(min=0)
    margins = stdtrit(wins.count + 1, 0.975) * np.sqrt(variances)
    return [
        Estimate(float(rating), float(rating - margin), float(rating + margin))
        for rating, margin in zip(_ELO * strength, _ELO * margins, strict=True)
    ]
