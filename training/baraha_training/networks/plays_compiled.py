"""The features of `plays` as compiled loops, for training on the CPU. A test holds them to those that it exports."""

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import count_bits, has_bit, lowest_bit, without_lowest
from baraha.engine.compiling import kernel, rule
from baraha.games.thai_1234.observation import OBSERVATION, rank_in_slot
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    HAND_LIMIT,
    HIGHEST_COUNT,
    NUM_ACTIONS,
    SUBSETS,
    subset_played,
)
from baraha.games.thai_1234.table import MAX_PLAYERS, SEAT

# How far below and above the new count the sums of the kept cards are told apart.
BELOW, ABOVE = 13, 18
_AT, _SEAT_AT, _ROW, _OTHERS = OBSERVATION.at, SEAT.at, SEAT.size, MAX_PLAYERS - 1


def _gauges(highest: int, singly: range, ramps: range) -> Array:
    """For each number, a row of gauges that fill one after another."""
    values = np.arange(highest + 1)[:, None]
    return np.hstack([values - singly, (values - ramps) / ramps.step]).clip(0, 1).astype(np.float32)


COUNT_CODE, STOCK_CODE = _gauges(HIGHEST_COUNT, range(2, 16), range(16, 52, 3)), _gauges(51, range(8), range(8, 40, 4))
SEAT_SCALE = (1 / SEAT.high.clip(max=16)).astype(np.float32)
WITHIN = np.array([[inner & outer == inner for inner in range(SUBSETS + 1)] for outer in range(SUBSETS + 1)])
_SETS_WITHIN = WITHIN @ (1 << np.arange(SUBSETS + 1))
TABLE_SIZE = _OTHERS * (_ROW + 9) + MAX_PLAYERS + 13 + COUNT_CODE.shape[1] + STOCK_CODE.shape[1]
ACTION_SIZE = BELOW + ABOVE + 1 + 26 + 9 + COUNT_CODE.shape[1] + 6 + 15


@rule
def _copy(out: Array, at: int, values: Array) -> int:
    for index in range(len(values)):
        out[np.uint64(at + index)] = values[index]
    return at + len(values)


@rule
def _at_least(out: Array, at: int, value: int, first: int, last: int) -> int:
    for step in range(first, last + 1):
        out[np.uint64(at + step - first)] = value >= step
    return at + last - first + 1


@rule
def read_cards(seen: Array, ranks: Array, unseen: Array) -> None:
    """The rank in each slot, and by rank the copies that are neither held nor face up."""
    for rank in range(13):
        face_up = _AT.face_up + 4 * rank
        unseen[rank + 1] = 4 - seen[face_up] - seen[face_up + 1] - seen[face_up + 2] - seen[face_up + 3]
    for slot in range(HAND_LIMIT):
        ranks[slot] = rank_in_slot(seen, slot)
        unseen[ranks[slot]] -= 1


@rule
def _describe_table(seen: Array, unseen: Array, out: Array) -> None:
    place = 0
    for seat in range(1, MAX_PLAYERS):
        row = _AT.seats + _ROW * seat
        if seen[row + _SEAT_AT.still_in]:
            for field in range(_ROW):
                out[_ROW * place + field] = seen[row + field] * SEAT_SCALE[field]
            size, drew = seen[row + _SEAT_AT.hand_size], seen[row + _SEAT_AT.last_drew]
            _at_least(out, _OTHERS * _ROW + 5 * place, size, 1, 5)
            _at_least(out, _OTHERS * (_ROW + 5) + 4 * place, size - drew, 1, 4)
            place += 1
    at = _OTHERS * (_ROW + 9)
    for seat in range(MAX_PLAYERS):
        out[at + seat] = seen[_AT.seats + _ROW * seat + _SEAT_AT.seated]
    for rank in range(13):
        out[at + MAX_PLAYERS + rank] = unseen[rank + 1] / 2 - 1
    at = _copy(out, at + MAX_PLAYERS + 13, COUNT_CODE[seen[_AT.count]])
    _copy(out, at, STOCK_CODE[seen[_AT.stock]])


@rule
def _describe_action(seen: Array, action: int, passes: int, still_in: int, known: Array, out: Array) -> None:
    ranks, suits, sums, unseen = known[0], known[1], known[2], known[3]
    played = subset_played(action) if action < DROP else 0
    kept, count = SUBSETS - played, max(seen[_AT.count], sums[played] if action < FIRST_PASS else 0)
    left = _SETS_WITHIN[kept]
    while left:
        out[np.uint64(min(max(sums[lowest_bit(left)] - count, -BELOW), ABOVE) + BELOW)] = 1
        left = without_lowest(left)
    at, highest, size, once, twice, thrice = BELOW + ABOVE + 1, 0, 0, 0, 0, 0  # The last three are sets of suits.
    for slot in range(HAND_LIMIT):
        if has_bit(kept, slot) and ranks[slot]:
            highest, size, suit = ranks[slot], size + 1, 1 << suits[slot]
            out[at + 13 + highest - 1] = out[at + highest - 1] > 0
            out[at + highest - 1] += 1
            once, twice, thrice = once | suit, twice | once & suit, thrice | twice & suit
    at = _at_least(out, at + 26, size, 1, 5)
    out[at], out[at + 1], out[at + 2] = count_bits(twice), count_bits(thrice), passes & _SETS_WITHIN[kept] != 0
    out[at + 3] = (sums[kept] - count) / 16
    at = _copy(out, at + 4, COUNT_CODE[count])
    out[at], out[at + 1] = action < FIRST_PASS, played > 0
    for cards in range(4):
        out[at + 2 + cards] = action == FIRST_DRAW + cards
    at, higher, stock = _at_least(out, at + 6, highest, 10, 13), 0, seen[_AT.stock] - max(0, action - FIRST_DRAW)
    for rank in range(highest + 1, 14):
        higher += unseen[rank]
    out[at] = 1 / (1 + max(0, higher))
    for step in range(1, 5):
        out[at + step] = stock < step
    for step in range(1, 7):
        out[at + 4 + step] = min(np.float32(1), np.float32(stock) / np.float32(max(1, still_in) * step))


@kernel
def _describe(observations: Array, masks: Array, known: Array, tables: Array, pairs: Array, features: Array) -> None:
    ranks, suits, sums, unseen, pair = known[0], known[1], known[2], known[3], 0
    for row in range(len(masks)):
        seen, still_in, passes = observations[row], 0, 0
        read_cards(seen, ranks, unseen)
        for slot in range(HAND_LIMIT):
            suit = _AT.hand_suit + 4 * slot
            suits[slot] = seen[suit + 1] + 2 * seen[suit + 2] + 3 * seen[suit + 3]
            for subset in range(1 << slot):
                sums[subset + (1 << slot)] = sums[subset] + ranks[slot]
        for seat in range(MAX_PLAYERS):
            still_in += seen[_AT.seats + _ROW * seat + _SEAT_AT.still_in]
        for action in range(FIRST_PASS, DROP):
            passes |= (masks[row, action] != 0) << subset_played(action)
        _describe_table(seen, unseen, tables[row])
        for action in range(NUM_ACTIONS):
            if masks[row, action]:
                pairs[0, pair], pairs[1, pair] = row, action
                _describe_action(seen, action, passes, still_in, known, features[pair])
                pair += 1


def describe(observations: Array, masks: Array, size: int) -> tuple[Array, Array, Array, Array]:
    """Each table's features, and then for each legal action its row, its number and room for `size` features."""
    count = np.count_nonzero(masks)
    tables, features = np.zeros((len(masks), TABLE_SIZE), np.float32), np.zeros((count, size), np.float32)
    _describe(
        observations,
        masks,
        np.zeros((4, SUBSETS + 1), np.int64),
        tables,
        pairs := np.empty((2, count), np.int64),
        features,
    )
    return tables, pairs[0], pairs[1], features
