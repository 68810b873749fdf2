"""The ways in which a task can judge a run's bot, and the ranking that follows from one."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ttest_ind_from_stats

from baraha_training.benchmark.aggregates import Figure, mean_over_seeds

REFERENCES, EXPLOITABILITY, HEAD_TO_HEAD, RESPONSE = "references", "exploitability", "head_to_head", "response"
_LEAST_EXPLOITABILITY = 1e-6


class Measure(NamedTuple):
    key: str  # of its figure in a match
    title: str
    sign: int  # 1 if higher is better


MEASURES = {
    REFERENCES: Measure("reward", "Mean reward against the references", 1),
    EXPLOITABILITY: Measure("exploitability", "Exact exploitability", -1),
    HEAD_TO_HEAD: Measure("reward", "Reward against {against}", 1),
    RESPONSE: Measure("gain", "Gain of the best responder found", -1),
}


def over_seeds(values: Sequence[float], key: str) -> Figure:
    """Exploitability varies by factors from seed to seed, so its mean is the geometric one."""
    figure = mean_over_seeds(_on_its_scale(values, key).tolist())
    if key != EXPLOITABILITY:
        return figure
    return {
        "value": float(np.exp(figure["value"])),
        "interval": figure["interval"] and np.exp(figure["interval"]).tolist(),
    }


def ranking(
    learned: Mapping[str, list[float]], fixed: Mapping[str, list[float]], measure: Measure
) -> list[dict[str, Any]]:
    """Best first, from each one's values by seed. An algorithm `beats` those that it is ahead of beyond doubt."""
    samples = {name: measure.sign * _on_its_scale(values, measure.key) for name, values in learned.items()}
    beaten: dict[str, list[str]] = {name: [] for name in learned}
    tested = [name for name in samples if len(samples[name]) > 1]
    pairs = sorted((_p_value(samples[one], samples[other]), one, other) for one, other in combinations(tested, 2))
    for place, (p_value, *pair) in enumerate(pairs):  # Holm's method: at most a 5% chance of any false difference.
        if p_value > 0.05 / (len(pairs) - place):
            break
        worse, better = sorted(pair, key=lambda name: samples[name].mean())
        beaten[better].append(worse)
    rows = [
        {"name": name, "fixed": group is fixed, **over_seeds(values, measure.key)}
        | {"beats": [] if group is fixed else sorted(beaten[name])}
        for group in (learned, fixed)
        for name, values in group.items()
    ]
    return sorted(rows, key=lambda row: -measure.sign * row["value"])


def _on_its_scale(values: Sequence[float], key: str) -> np.ndarray:
    return np.log(np.clip(values, _LEAST_EXPLOITABILITY, None)) if key == EXPLOITABILITY else np.array(values)


def _p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Welch's. Runs that all score alike still leave a little doubt."""
    parts = [part for each in (first, second) for part in (each.mean(), each.std(ddof=1) + 1e-9, len(each))]
    return float(ttest_ind_from_stats(*parts, equal_var=False).pvalue)
