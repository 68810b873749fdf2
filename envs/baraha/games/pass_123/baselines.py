"""The fixed bots that 1-2-3 Pass scores are measured against."""

import numpy as np

from baraha.engine.compiling import rule
from baraha.engine.game import Baseline
from baraha.games.pass_123.observation import OBSERVATION, copies_held
from baraha.games.pass_123.options import PassOptions
from baraha.games.pass_123.table import FIRST_LOOK, FIRST_WATCH, HAND_DOWN, HAND_SIZE

_UNSEEN_AGE = OBSERVATION.at.unseen_age


@rule
def _pass_a_rarest(observation: np.ndarray, first_action: int, weights: np.ndarray) -> None:
    rarest = HAND_SIZE + 1
    for slot in range(HAND_SIZE):
        copies = copies_held(observation, slot)
        weights[first_action + slot] = copies
        rarest = min(rarest, copies) if copies else rarest
    for slot in range(HAND_SIZE):
        # Having seen no card at all, it has nothing to choose by.
        weights[first_action + slot] = weights[first_action + slot] == rarest or rarest > HAND_SIZE


@rule
def greedy(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    if mask[HAND_DOWN]:
        weights[HAND_DOWN] = 1
    else:
        _pass_a_rarest(observation, FIRST_LOOK, weights)


@rule
def watcher(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    if mask[HAND_DOWN]:
        weights[HAND_DOWN] = 1
        return
    for slot in range(HAND_SIZE):
        if observation[_UNSEEN_AGE + slot]:
            weights[FIRST_WATCH + slot] = 1
            return
    _pass_a_rarest(observation, FIRST_WATCH, weights)


def _needs_attention(options: PassOptions) -> str | None:
    return None if options.attention else "it watches the table, which attention=False does not allow"


BASELINES = {
    "greedy": Baseline("Always looks at its cards, and passes one of its rarest ranks", greedy),
    "watcher": Baseline("Always watches the table, and passes each card on unseen", watcher, _needs_attention),
}
