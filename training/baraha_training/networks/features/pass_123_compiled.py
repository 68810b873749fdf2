"""The compiled twin of the features of 1-2-3 Pass. `pass_123.py` defines them, and says what each name means.

Nothing here checks bounds, so what is used as an index is first clamped.
"""

from typing import Any

import numpy as np
import torch
from numpy import ndarray as Array
from torch import Tensor

from baraha.engine.compiling import kernel, rule
from baraha.engine.layout import SATURATED
from baraha.games.pass_123 import GAME
from baraha.games.pass_123.observation import OBSERVATION, RECENT
from baraha.games.pass_123.table import HAND_SIZE
from baraha_training.networks.features import empty_rows
from baraha_training.networks.features.pass_123 import (
    BINARY_DIGITS,
    COUNTER_BASE,
    MARKS,
    RANKS,
    SETS,
    SLOTS,
    TABLE_SIZES,
    SetFeatures,
    SlotFeatures,
    SortedHand,
)

_SEEN_AT, _AT = OBSERVATION.at, SETS.at  # `SETS` begins with the features of `SLOTS`.
_UNSEEN = -1  # in place of a rank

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


class CompiledSetFeatures(SetFeatures):
    compiled_for = GAME

    def compiled(self, observation: Array, mask: Array) -> SortedHand:
        features = empty_rows(len(observation), SETS)
        places = np.empty((len(observation), HAND_SIZE), np.int64)
        _describe_sorted(observation, features.numpy(), places)
        return SortedHand(features, torch.from_numpy(places))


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
def _rank_in(seen: Array, slot: int) -> int:
    rank = _UNSEEN
    for index in range(RANKS):
        rank = index if seen[_SEEN_AT.hand_rank + RANKS * slot + index] else rank
    return rank


@rule
def _key(seen: Array, slot: int, rank: int) -> int:
    """What the cards are sorted by, highest first."""
    if rank == _UNSEEN:
        return _counter(seen, _SEEN_AT.unseen_age + slot)
    key = _counter(seen, _SEEN_AT.held + rank) * COUNTER_BASE + _counter(seen, _SEEN_AT.received_age + rank)
    return key * COUNTER_BASE + _counter(seen, _SEEN_AT.passed_age + rank)


@rule
def _describe_slot(seen: Array, slot: int, rank: int, players: int, position: int, out: Array) -> None:
    """Write the features of the card in `slot` as those of the card at `position`."""
    is_seen, rank = rank != _UNSEEN, max(rank, 0)
    held = is_seen * _counter(seen, _SEEN_AT.held + rank)
    passed = is_seen * _counter(seen, _SEEN_AT.passed + rank)
    received = is_seen * _counter(seen, _SEEN_AT.received + rank)
    passed_age = is_seen * _counter(seen, _SEEN_AT.passed_age + rank)
    received_age = is_seen * _counter(seen, _SEEN_AT.received_age + rank)

    for index in range(3):
        out[_AT.copies + 3 * position + index] = held > index
    out[_AT.was_passed + position] = passed >= 1
    out[_AT.was_received + position] = received >= 1
    out[_AT.passed_a_lap_ago + position] = passed_age == players - 1
    out[_AT.just_received + position] = received_age == 1
    out[_AT.log_passed + position] = _LOG[passed]
    out[_AT.log_received + position] = _LOG[received]
    out[_AT.log_passed_age + position] = _LOG[passed_age]
    out[_AT.log_received_age + position] = _LOG[received_age]
    out[_AT.log_unseen_age + position] = _LOG[_counter(seen, _SEEN_AT.unseen_age + slot)]
    out[_AT.laps_passed_age + position] = _laps(passed_age, players)
    out[_AT.laps_received_age + position] = _laps(received_age, players)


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
            _describe_slot(seen, slot, _rank_in(seen, slot), players, slot, out)
        _describe_round(seen, players, out)


@kernel
def _describe_sorted(observations: Array, features: Array, places: Array) -> None:
    for row in range(len(observations)):
        seen, out = observations[row], features[row]
        players = _counter(seen, _SEEN_AT.players)
        # Tuples, since a kernel cannot make arrays.
        ranks = _rank_in(seen, 0), _rank_in(seen, 1), _rank_in(seen, 2), _rank_in(seen, 3)
        keys = _key(seen, 0, ranks[0]), _key(seen, 1, ranks[1]), _key(seen, 2, ranks[2]), _key(seen, 3, ranks[3])
        for slot in range(HAND_SIZE):
            ahead = ties_lost = 0
            for other in range(HAND_SIZE):
                ahead += keys[other] > keys[slot]
                ties_lost += (keys[other] == keys[slot]) & (other < slot)
            places[row, slot] = ahead
            _describe_slot(seen, slot, ranks[slot], players, ahead + ties_lost, out)

        _describe_round(seen, players, out)
        for digit in range(BINARY_DIGITS):
            out[_AT.pass_digits + digit] = 2 * (_counter(seen, _SEEN_AT.passes) >> digit & 1) - 1
        out[_AT.known_card_due] = seen[_SEEN_AT.recent_passes + (players - 2) % RECENT] > 0
