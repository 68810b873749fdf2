"""Fixed bots. Like every bot, they see only the observation."""

import numpy as np

from baraha.authoring import Baseline, rule

from .rules import BET, CHECK, JACK, KING, OBSERVATION

_CARD, _MOVES, _FIRST = OBSERVATION.at.card, OBSERVATION.at.moves, OBSERVATION.at.first


@rule
def greedy(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    weights[BET if observation[_CARD + KING] else CHECK] = 1


@rule
def equilibrium(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    """Of the first player's equilibrium strategies, the one that never opens with a bet."""
    answering = observation[_MOVES + BET] or observation[_MOVES + 2 + BET]
    if observation[_FIRST] and not answering:
        bet = 0.0
    elif observation[_CARD + KING]:
        bet = 1.0
    elif observation[_CARD + JACK]:
        bet = 0.0 if answering else 1 / 3
    else:
        bet = 1 / 3 if answering else 0.0
    weights[CHECK], weights[BET] = 1 - bet, bet


BASELINES = {
    "greedy": Baseline("Bets and calls with the king alone", greedy),
    "equilibrium": Baseline("Cannot be exploited", equilibrium),
}
