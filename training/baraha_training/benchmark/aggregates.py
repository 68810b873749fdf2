"""Statistics for few runs, from "Deep RL at the Edge of the Statistical Precipice" (Agarwal et al. 2021).

Scores come as one array for each task, with a value for each seed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

RESAMPLES = 10_000
ENOUGH_SEEDS = 10  # With fewer, a bootstrap's interval can still be too narrow.
Figure = dict[str, Any]  # a value, and its 95% interval or None where one seed can give none


def mean_over_seeds(values: Sequence[float]) -> Figure:
    """With Student's interval."""
    mean, count = float(np.mean(values)), len(values)
    if count == 1:
        return {"value": mean, "interval": None}
    margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))
    return {"value": mean, "interval": [mean - margin, mean + margin]}


def interquartile_mean(scores: Sequence[np.ndarray]) -> Figure:
    """The mean of the middle half of all runs. A run that a quartile cuts counts for its part inside."""
    draws = np.sort(np.hstack(_resampled(scores, np.random.default_rng(0))), axis=1)
    weights = np.diff(np.linspace(0, 1, draws.shape[1] + 1).clip(0.25, 0.75)) * 2
    return _figure(draws @ weights, scores)


def probability_of_improvement(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Figure:
    """The chance that, on a task drawn at random, a run of the first beats a run of the second. A tie counts half."""
    random = np.random.default_rng(0)
    chances = []
    for ours, theirs in zip(_resampled(first, random), _resampled(second, random), strict=True):
        chances.append(np.mean([(np.sign(run[:, None] - theirs).mean(axis=1) + 1) / 2 for run in ours.T], axis=0))
    figure = _figure(np.mean(chances, axis=0), [*first, *second])
    if figure["interval"]:  # Where every run of one beats every run of the other, no resample can show any doubt.
        pairs = sum(min(len(ours), len(theirs)) for ours, theirs in zip(first, second, strict=True))
        doubt = 1 - 0.025 ** (1 / (2 * pairs))
        (low, high), least = figure["interval"], figure["value"] * (1 - doubt)
        figure["interval"] = [min(low, least), max(high, least + doubt)]
    return figure


def _resampled(scores: Sequence[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
    """The stratified bootstrap: seeds drawn with replacement within each task. Row 0 is the scores as they are."""
    return [np.vstack([task, random.choice(task, (RESAMPLES, len(task)))]) for task in scores]


def _figure(values: np.ndarray, scores: Sequence[np.ndarray]) -> Figure:
    """The percentile interval, widened for few seeds as Student's is (Hesterberg 2015)."""
    if (seeds := min(map(len, scores))) == 1:
        return {"value": float(values[0]), "interval": None}
    tail = ndtr(stdtrit(seeds - 1, 0.025) * np.sqrt(seeds / (seeds - 1)))
    return {"value": float(values[0]), "interval": np.quantile(values[1:], [tail, 1 - tail]).tolist()}
