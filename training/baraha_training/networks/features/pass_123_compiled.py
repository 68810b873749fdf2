"""The compiled twin of the features of 1-2-3 Pass. `pass_123.py` defines them, and says what each name means.

Nothing here checks bounds, so what is used as an index is first clamped.
"""

from typing import Any

import numpy as np
from numpy import ndarray as Array
from torch import Tensor

from baraha.engine.compiling import kernel, rule
from baraha.engine.layout import SATURATED
from baraha.games.pass_123 import GAME
from baraha.games.pass_123.observation import OBSERVATION
from baraha.games.pass_123.table import HAND_SIZE
from baraha_training.networks.features import empty_rows
from baraha_training.networks.features.pass_123 import MARKS, RANKS, SLOTS, TABLE_SIZES, SlotFeatures

_SEEN_AT, _AT = OBSERVATION.at, SLOTS.at

# Each of these has an entry for every value of a counter.
_COUNTERS = np.arange(SATURATED + 1)
_LOG = (np.log1p(_COUNTERS) / 2).astype(np.float32)
_THERMOMETER = ((_COUNTERS[:, None] - MARKS[:-1]) / np.diff(MARKS)).clip(0, 1).astype(np.float32)
_AT_LEAST_SIZES = (_COUNTERS[:, None] >= TABLE_SIZES).astype(np.float32)


class CompiledSlotFeatures(SlotFeatures):
    compiled_for = GAME

    def compiled(self, observation: Array, mask: Array) -> Tensor:
        features = empty_rows(len(observation), SLOTS)
        _describe(observation, features.numpy())
        return features


@rule
def _counter(seen: Array, position: int) -> int:
    """A value of the observation, from 0 to 127."""
    return seen[np.uint64(position)] & SATURATED


@rule
def _laps(counter: int, players: int) -> Any:
    return min(np.float32(counter) / np.float32(2 * players), np.float32(2))


@rule
def _write(out: Array, start: int, values: Array) -> None:
    for index in range(len(values)):
        out[start + index] = values[index]


@rule
def _describe_slot(seen: Array, slot: int, players: int, out: Array) -> None:
    rank = is_seen = 0
    for index in range(RANKS):
        in_slot = seen[_SEEN_AT.hand_rank + RANKS * slot + index] != 0
        rank = index if in_slot else rank
        is_seen |= in_slot
    held = is_seen * _counter(seen, _SEEN_AT.held + rank)
    passed = is_seen * _counter(seen, _SEEN_AT.passed + rank)
    received = is_seen * _counter(seen, _SEEN_AT.received + rank)
    passed_age = is_seen * _counter(seen, _SEEN_AT.passed_age + rank)
    received_age = is_seen * _counter(seen, _SEEN_AT.received_age + rank)

    for index in range(3):
        out[_AT.copies + 3 * slot + index] = held > index
    out[_AT.was_passed + slot] = passed >= 1
    out[_AT.was_received + slot] = received >= 1
    out[_AT.passed_a_lap_ago + slot] = passed_age == players - 1
    out[_AT.just_received + slot] = received_age == 1
    out[_AT.log_passed + slot] = _LOG[passed]
    out[_AT.log_received + slot] = _LOG[received]
    out[_AT.log_passed_age + slot] = _LOG[passed_age]
    out[_AT.log_received_age + slot] = _LOG[received_age]
    out[_AT.log_unseen_age + slot] = _LOG[_counter(seen, _SEEN_AT.unseen_age + slot)]
    out[_AT.laps_passed_age + slot] = _laps(passed_age, players)
    out[_AT.laps_received_age + slot] = _laps(received_age, players)


@rule
def _describe_round(seen: Array, players: int, out: Array) -> None:
    passes = _counter(seen, _SEEN_AT.passes)
    looks = _counter(seen, _SEEN_AT.looks)
    echoes = _counter(seen, _SEEN_AT.echoes)
    most_held = most_received = ranks_received = 0
    for rank in range(RANKS):
        received = _counter(seen, _SEEN_AT.received + rank)
        most_held = max(most_held, _counter(seen, _SEEN_AT.held + rank))
        most_received = max(most_received, received)
        ranks_received += received > 0

    out[_AT.log_looks] = _LOG[looks]
    for index in range(2):
        out[_AT.best_set + index] = most_held >= 2 + index
    out[_AT.laps_passes] = _laps(passes, players)
    out[_AT.laps_looks] = _laps(looks, players)
    out[_AT.echo_share] = 2 * echoes / (looks + 1)
    out[_AT.log_echoes] = _LOG[echoes]
    out[_AT.ranks_received] = ranks_received / players
    out[_AT.commonest_share] = most_received / (looks + 1)
    _write(out, _AT.players, _AT_LEAST_SIZES[players])
    _write(out, _AT.passes, _THERMOMETER[passes])
    _write(out, _AT.passes_left, _THERMOMETER[_counter(seen, _SEEN_AT.passes_left)])


@kernel
def _describe(observations: Array, features: Array) -> None:
    for row in range(len(observations)):
        seen, out = observations[row], features[row]
        players = _counter(seen, _SEEN_AT.players)
        for slot in range(HAND_SIZE):
            _describe_slot(seen, slot, players, out)
        _describe_round(seen, players, out)
