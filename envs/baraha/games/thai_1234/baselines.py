"""The fixed bot that 1234 scores are measured against."""

import numpy as np

from baraha.engine.compiling import rule
from baraha.engine.game import Baseline
from baraha.games.thai_1234.observation import OBSERVATION, rank_in_slot
from baraha.games.thai_1234.plays import ACE, DROP, FIRST_PASS, HAND_LIMIT, NUM_ACTIONS, subset_played

_COUNT = OBSERVATION.at.count


@rule
def greedy_score(ranks: tuple[int, ...], count: int, action: int) -> int:
    """How much `greedy` likes a raise or a pass play."""
    total = aces = size = 0
    for slot in range(HAND_LIMIT):
        used = (subset_played(action) >> slot) & 1
        total += used * ranks[slot]
        aces += used * (ranks[slot] == ACE)
        size += used
    rise = total - count if action < FIRST_PASS else 0
    return 3 * rise - total - 12 * aces - 20 * (size > 3)


@rule
def greedy(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    # The highest of these is the drop, the wait, or the most that may be drawn.
    for action in range(NUM_ACTIONS - 1, DROP - 1, -1):
        if mask[action]:
            weights[action] = 1
            return
    ranks = (
        rank_in_slot(observation, 0),
        rank_in_slot(observation, 1),
        rank_in_slot(observation, 2),
        rank_in_slot(observation, 3),
        rank_in_slot(observation, 4),
    )
    best, best_score = 0, -1000
    for action in range(DROP):
        if mask[action]:
            score = greedy_score(ranks, observation[_COUNT], action)
            if score > best_score:
                best, best_score = action, score
    weights[best] = 1


BASELINES = {"greedy": Baseline("Raises as far as it can with the least value, saves aces, draws the most", greedy)}
