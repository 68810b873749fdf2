"""Compiled helpers for a policy's output: checking probabilities, and drawing an action from them."""

from typing import Any

import numpy as np

from baraha.engine.chance import STRIDE, scramble, uniform
from baraha.engine.compiling import kernel, rule
from baraha.engine.tables import NO_ACTION

NO_ROW = -1


def sample(probabilities: np.ndarray, noise: np.ndarray, deterministic: bool = False) -> np.ndarray:
    """Draw an index from each row of `probabilities` [B, A] with the random bits `noise` uint64 [B].

    Returns int64 [B]. If `deterministic`, it is the first of the likeliest.
    """
    actions = np.empty(len(noise), np.int64)
    _pick_rows(probabilities, deterministic, noise, actions)
    return actions


def has_choice(masks: np.ndarray) -> np.ndarray:
    """Which rows of `masks` [B, A] allow more than one action, as bool [B]."""
    return (masks != 0).sum(axis=1, dtype=np.uint8) > 1


def one_hot(actions: np.ndarray, num_actions: int) -> np.ndarray:
    """The probabilities float32 [B, A] of a policy that always takes these actions."""
    return np.eye(num_actions, dtype=np.float32)[actions]


@rule
def _is_distribution(probabilities: np.ndarray, mask: np.ndarray) -> bool:
    # The sum is in millionths: integers may be added in any order, which lets the compiler vectorise the loop.
    total, faults = 0, 0
    for action in range(len(mask)):
        probability = probabilities[action]
        in_range = (probability >= 0) & (probability <= 2 * (mask[action] != 0))
        faults += not in_range
        total += int(probability * np.float32(1e6)) if in_range else 0
    return faults == 0 and abs(total - 1_000_000) <= 10_000


@rule
def _pick(probabilities: np.ndarray, deterministic: bool, noise: Any) -> int:
    """Inverse transform sampling. Rounding never makes it pick an action whose probability is 0."""
    remaining, highest, picked = uniform(noise), 0.0, 0
    for action in range(len(probabilities)):
        probability = probabilities[action]
        if probability > highest:
            picked = action
            if deterministic:
                highest = probability
            else:
                remaining -= probability
                if remaining <= 0:
                    break
    return picked


@rule
def _next_noise(stream: np.ndarray) -> Any:
    stream[0] += STRIDE
    return scramble(stream[0])


@kernel
def fill_noise(stream: np.ndarray, noise: np.ndarray) -> None:
    """Fill `noise` from a SplitMix64 stream, whose state is `stream[0]`, and move the stream on."""
    for row in range(len(noise)):
        noise[row] = _next_noise(stream)


@kernel
def first_empty(masks: np.ndarray) -> int:
    """The first row that allows no action, or NO_ROW."""
    for row in range(len(masks)):
        allowed = np.int8(0)
        for action in range(masks.shape[1]):
            allowed |= masks[row, action]
        if not allowed:
            return row
    return NO_ROW


@kernel
def first_unsound(probabilities: np.ndarray, masks: np.ndarray) -> int:
    """The first row that is not a distribution over its legal actions, or NO_ROW."""
    for row in range(len(masks)):
        if not _is_distribution(probabilities[row], masks[row]):
            return row
    return NO_ROW


@kernel
def _pick_rows(probabilities: np.ndarray, deterministic: bool, noise: np.ndarray, actions: np.ndarray) -> None:
    for row in range(len(actions)):
        actions[row] = _pick(probabilities[row], deterministic, noise[row])


@kernel
def pick_if_sound(probabilities: np.ndarray, mask: np.ndarray, deterministic: bool, stream: np.ndarray) -> int:
    """`first_unsound` and `sample` for a single decision, in one call. NO_ACTION means that the check failed."""
    if not _is_distribution(probabilities, mask):
        return NO_ACTION
    return _pick(probabilities, deterministic, _next_noise(stream))
