"""Statistics for few runs, after "Deep RL at the Edge of the Statistical Precipice" (Agarwal et al. 2021).

The sample is the seed. Where `scores` is a sequence, it has one array for each task, with a value for each seed.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr, stdtr, stdtrit

RESAMPLES = 10_000
ENOUGH_SEEDS = 10  # With fewer, a bootstrap's interval can still be too narrow.
_FALSE_DIFFERENCES = 0.05  # the probability of any in one ranking


class Estimate(BaseModel):
    """A value with its 95% interval. One seed gives no interval."""

    value: float
    interval: tuple[float, float] | None = None


def mean_over_seeds(values: Sequence[float], geometric: bool = False) -> Estimate:
    """The mean, with Student's interval. The geometric mean is that of the logarithms, turned back."""
    sample = np.log(values) if geometric else np.asarray(values, float)
    back = np.exp if geometric else float
    mean = sample.mean()
    if len(sample) == 1:
        return Estimate(value=float(values[0]))
    margin = stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / np.sqrt(len(sample))
    return Estimate(value=back(mean), interval=(back(mean - margin), back(mean + margin)))


def interquartile_mean(scores: Sequence[np.ndarray]) -> Estimate:
    """The mean of all n runs but the best and the worst floor(n / 4), as rliable computes it."""
    draws = np.sort(np.hstack(_resampled(scores, np.random.default_rng(0))), axis=1)  # [1 + RESAMPLES, n]
    runs = draws.shape[1]
    return _with_bootstrap_interval(draws[:, runs // 4 : runs - runs // 4].mean(axis=1), scores)


def probability_of_improvement(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Estimate:
    """The probability that, on a task drawn at random, a run of the first beats one of the second. Ties count half."""
    generator = np.random.default_rng(0)
    by_task = []
    for ours, theirs in zip(_resampled(first, generator), _resampled(second, generator), strict=True):
        signs = np.mean([np.sign(run[:, None] - theirs).mean(axis=1) for run in ours.T], axis=0)  # [1 + RESAMPLES]
        by_task.append((signs + 1) / 2)
    estimate = _with_bootstrap_interval(np.mean(by_task, axis=0), [*first, *second])
    if estimate.interval is None:
        return estimate
    # If every run of one beats every run of the other, no resample shows any doubt. So the interval is at least as
    # wide as the binomial one for winning every one of that many pairs.
    pairs = sum(min(len(ours), len(theirs)) for ours, theirs in zip(first, second, strict=True))
    least_width = 1 - 0.025 ** (1 / (2 * pairs))
    start = estimate.value * (1 - least_width)
    low, high = estimate.interval
    return Estimate(value=estimate.value, interval=(min(low, start), max(high, start + least_width)))


def clear_leads(samples: Mapping[str, np.ndarray]) -> dict[str, list[str]]:
    """For each name, those whose mean is lower than its own beyond doubt: Welch's test, with Holm's correction."""
    tested = [name for name, sample in samples.items() if len(sample) > 1]
    pairs = sorted((_p_value(samples[one], samples[other]), one, other) for one, other in combinations(tested, 2))
    leads: dict[str, list[str]] = {name: [] for name in samples}
    for place, (p_value, *pair) in enumerate(pairs):
        if p_value > _FALSE_DIFFERENCES / (len(pairs) - place):
            break
        worse, better = sorted(pair, key=lambda name: samples[name].mean())
        leads[better].append(worse)
    return {name: sorted(behind) for name, behind in leads.items()}


def _p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Welch's, two-sided. A tiny deviation is added, so that runs which all score alike do not divide by 0."""
    sizes = np.array([len(first), len(second)])
    variances = (np.array([first.std(ddof=1), second.std(ddof=1)]) + 1e-9) ** 2 / sizes
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return float(2 * stdtr(freedom, -abs(first.mean() - second.mean()) / np.sqrt(variances.sum())))


def _resampled(scores: Sequence[np.ndarray], generator: np.random.Generator) -> list[np.ndarray]:
    """The stratified bootstrap: for each task, [1 + RESAMPLES, seeds] drawn with replacement. Row 0 is the scores."""
    return [np.vstack([task, generator.choice(task, (RESAMPLES, len(task)))]) for task in scores]


def _with_bootstrap_interval(values: np.ndarray, scores: Sequence[np.ndarray]) -> Estimate:
    """The percentile interval, widened for few seeds as Student's is (Hesterberg 2015)."""
    seeds = min(map(len, scores))
    if seeds == 1:
        return Estimate(value=values[0])
    tail = ndtr(stdtrit(seeds - 1, 0.025) * np.sqrt(seeds / (seeds - 1)))
    low, high = np.quantile(values[1:], [tail, 1 - tail])
    return Estimate(value=values[0], interval=(low, high))
