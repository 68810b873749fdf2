"""Compiled checks on masks and probabilities, and sampling from the latter."""

import numpy as np

from baraha.engine.chance import STRIDE, scramble, uniform
from baraha.engine.compiling import kernel

ALL_SOUND = -1


@kernel
def first_empty(masks: np.ndarray) -> int:
    for row in range(len(masks)):
        allowed = np.int8(0)
        for action in range(masks.shape[1]):
            allowed |= masks[row, action]
        if not allowed:
            return row
    return ALL_SOUND


@kernel
def first_unsound(probabilities: np.ndarray, masks: np.ndarray) -> int:
    """The first row that is no distribution over its legal actions."""
    for row in range(len(masks)):
        # In millionths, because a sum of integers may be taken in any order, and so many at a time.
        total, faults = 0, 0
        for action in range(masks.shape[1]):
            chance = probabilities[row, action]
            sound = (chance >= 0) & (chance <= 2 * (masks[row, action] != 0))
            faults += not sound
            total += int(chance * np.float32(1e6)) if sound else 0
        if faults or abs(total - 1_000_000) > 10_000:
            return row
    return ALL_SOUND


@kernel
def choose(probabilities: np.ndarray, deterministic: bool, stream: np.ndarray, actions: np.ndarray) -> None:
    """An action for each row, and never one whose probability is 0. `stream` holds one random state."""
    for row in range(len(actions)):
        stream[0] += STRIDE
        left, best = uniform(scramble(stream[0])), 0.0
        for action in range(probabilities.shape[1]):
            chance = probabilities[row, action]
            if chance > best:
                actions[row] = action
                if deterministic:
                    best = chance
                elif (left := left - chance) <= 0:
                    break
