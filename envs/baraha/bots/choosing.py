"""Compiled checks on masks and probabilities, and sampling from the latter."""

import numpy as np

from baraha.engine.chance import STRIDE, scramble, uniform
from baraha.engine.compiling import kernel, rule

ALL_SOUND = -1
NO_ACTION = -1


@kernel
def first_empty(masks: np.ndarray) -> int:
    for row in range(len(masks)):
        allowed = np.int8(0)
        for action in range(masks.shape[1]):
            allowed |= masks[row, action]
        if not allowed:
            return row
    return ALL_SOUND


@rule
def _is_sound(probabilities: np.ndarray, mask: np.ndarray) -> bool:
    # In millionths, because a sum of integers may be taken in any order, and so many at a time.
    total, faults = 0, 0
    for action in range(len(mask)):
        chance = probabilities[action]
        sound = (chance >= 0) & (chance <= 2 * (mask[action] != 0))
        faults += not sound
        total += int(chance * np.float32(1e6)) if sound else 0
    return faults == 0 and abs(total - 1_000_000) <= 10_000


@rule
def _pick(probabilities: np.ndarray, deterministic: bool, stream: np.ndarray) -> int:
    """Never an action whose probability is 0. `stream` holds one random state."""
    stream[0] += STRIDE
    left, best, picked = uniform(scramble(stream[0])), 0.0, 0
    for action in range(len(probabilities)):
        chance = probabilities[action]
        if chance > best:
            picked = action
            if deterministic:
                best = chance
            elif (left := left - chance) <= 0:
                break
    return picked


@kernel
def first_unsound(probabilities: np.ndarray, masks: np.ndarray) -> int:
    """The first row that is no distribution over its legal actions."""
    for row in range(len(masks)):
        if not _is_sound(probabilities[row], masks[row]):
            return row
    return ALL_SOUND


@kernel
def choose(probabilities: np.ndarray, deterministic: bool, stream: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        actions[row] = _pick(probabilities[row], deterministic, stream)


@kernel
def choose_if_sound(probabilities: np.ndarray, mask: np.ndarray, deterministic: bool, stream: np.ndarray) -> int:
    """`first_unsound` and `choose` for a single decision, in one call."""
    return _pick(probabilities, deterministic, stream) if _is_sound(probabilities, mask) else NO_ACTION
