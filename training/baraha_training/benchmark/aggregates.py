"""Statistics for few runs, from "Deep RL at the Edge of the Statistical Precipice" (Agarwal et al. 2021).

Scores come as one array for each task, with a value for each seed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import trim_mean

from baraha.arena.statistics import estimate

RESAMPLES = 10_000
Figure = dict[str, Any]  # a value, and its 95% interval or None where one seed can give none


def mean_over_seeds(values: Sequence[float]) -> Figure:
    mean = estimate(np.array(values))
    return {"value": mean.mean, "interval": mean.interval if len(values) > 1 else None}


def interquartile_mean(scores: Sequence[np.ndarray]) -> Figure:
    """The mean of the middle half of all runs."""
    draws = _resampled(scores, np.random.default_rng(0))
    return _figure(trim_mean(np.hstack(draws), 0.25, axis=1), scores)


def probability_of_improvement(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> Figure:
    """The chance that, on a task drawn at random, a run of the first beats a run of the second. A tie counts half."""
    random = np.random.default_rng(0)
    chances = []
    for ours, theirs in zip(_resampled(first, random), _resampled(second, random), strict=True):
        chances.append(np.mean([(np.sign(run[:, None] - theirs).mean(axis=1) + 1) / 2 for run in ours.T], axis=0))
    return _figure(np.mean(chances, axis=0), [*first, *second])


def _resampled(scores: Sequence[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
    """The stratified bootstrap: seeds drawn with replacement within each task. Row 0 is the scores as they are."""
    return [np.vstack([task, random.choice(task, (RESAMPLES, len(task)))]) for task in scores]


def _figure(values: np.ndarray, scores: Sequence[np.ndarray]) -> Figure:
    interval = np.percentile(values[1:], [2.5, 97.5]).tolist() if min(map(len, scores)) > 1 else None
    return {"value": float(values[0]), "interval": interval}
