"""Elo ratings, fitted to how often one bot's seat is paid more than another's in the same hand."""

import numpy as np
from scipy.special import expit, stdtrit

from baraha.arena.statistics import Estimate

_ELO = 400 / np.log(10)


def seats_outdone(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each deal, how often a seat of `first` is paid more than one of `second`. Both are [deal, hand, seat]."""
    return np.sum([(first[:, :, [seat]] > second).sum(axis=(1, 2)) for seat in range(first.shape[2])], axis=0)


def rate(wins: np.ndarray) -> list[Estimate]:
    """Bradley-Terry ratings that average 0, where `wins[deal, i, j]` counts the times that bot i outdid bot j."""
    deals, bots, _ = wins.shape
    # Half a win each way keeps the rating of an unbeaten bot finite, and its interval wide.
    prior = (1 - np.eye(bots)) / 2
    won = wins.sum(axis=0, dtype=float) + prior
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

    # A deal's results depend on each other, so the variance comes from each whole deal's pull on the ratings.
    surprises = np.einsum("dij,ji->di", wins, chance) - np.einsum("dji,ij->di", wins, chance)
    of_prior = (prior * chance.T) ** 2 + (prior * chance) ** 2
    spread = surprises.T @ surprises + np.diag(of_prior.sum(axis=1)) - of_prior
    margins = stdtrit(max(1, deals - 1), 0.975) * np.sqrt(np.diag(inverse @ spread @ inverse).clip(min=0))
    return [
        Estimate(float(middle), float(middle - margin), float(middle + margin))
        for middle, margin in zip(_ELO * strength, _ELO * margins, strict=True)
    ]
