"""Random streams, by SplitMix64 (Steele, Lea and Flood 2014). A stream's whole state is one uint64.

Deals come from these functions, so they are frozen with the games' versions.
"""

import hashlib
import math
from typing import Any

import numpy as np
from numpy import uint64

from baraha.engine.compiling import kernel, rule

STRIDE = uint64(0x9E3779B97F4A7C15)


@rule
def scramble(state: Any) -> Any:
    """64 random bits from a stream's state, or from each of an array of states."""
    state = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state ^ (state >> uint64(31))


@rule
def noise_at(stream: Any, position: int) -> Any:
    """The bits at a position of a stream, without moving it."""
    return scramble(stream + STRIDE * uint64(position))


@rule
def below(noise: Any, limit: int) -> Any:
    """A uniform integer from 0 to `limit - 1`."""
    return np.int64(((noise >> uint64(32)) * uint64(limit)) >> uint64(32))


@rule
def uniform(noise: Any) -> float:
    """A uniform number strictly between 0 and 1."""
    return (np.int64(noise >> uint64(12)) + 0.5) / 2.0**52


@rule
def normal(noise: Any) -> float:
    """A standard normal number, by the Box-Muller transform."""
    return math.sqrt(-2 * math.log(uniform(noise))) * math.cos(2 * math.pi * uniform(scramble(noise)))


def hash_rows(*arrays: np.ndarray) -> np.ndarray:
    """A uint64 for each row of these arrays of bytes. Solutions store them, so they are frozen too."""
    keys = np.zeros(len(arrays[0]), uint64)
    for array in arrays:
        _hash_on(np.ascontiguousarray(array).view(np.uint8), keys)
    return keys


@kernel
def _hash_on(rows: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(rows)):
        key, word = keys[row], uint64(0)
        for index in range(rows.shape[1]):
            word = word << uint64(8) | uint64(rows[row, index])
            if index % 8 == 7 or index + 1 == rows.shape[1]:
                key = scramble(key + word + STRIDE)
        keys[row] = key


def derive_seed(seed: int, *purpose: object) -> int:
    """A seed for one purpose, unrelated to those for any other."""
    text = "/".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")


def table_keys(seed: int, tables: np.ndarray, hand: int = 0) -> np.ndarray:
    """The key of the given hand at each of the numbered tables. A key decides a deal, and grows by STRIDE a hand."""
    first_keys = scramble(tables.astype(uint64) * STRIDE + uint64(derive_seed(seed, "deals")))
    return first_keys + uint64(hand * int(STRIDE) % 2**64)
