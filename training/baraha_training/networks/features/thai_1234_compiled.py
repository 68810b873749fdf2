"""The compiled twin of the features of 1234. `thai_1234.py` defines them, and says what each name means.

Sets are the bits of an integer. Loops over slots multiply by 0 or 1 in place of a branch, which the processor would
guess wrongly half of the time. Nothing here checks bounds, so what is used as an index is first clamped.
"""

from typing import Any

import numpy as np
import torch
from numpy import ndarray as Array

from baraha.engine.bits import clear, count_bits, has_bit
from baraha.engine.compiling import kernel, rule
from baraha.games.thai_1234 import GAME
from baraha.games.thai_1234.observation import OBSERVATION, rank_in_slot
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    HAND_LIMIT,
    HIGHEST_COUNT,
    HIGHEST_RISE,
    MOST_DRAWN,
    NUM_ACTIONS,
)
from baraha.games.thai_1234.table import MAX_PLAYERS, SEAT
from baraha_training.networks.features import empty_rows
from baraha_training.networks.features.thai_1234 import (
    ABOVE,
    ACTION_WITH_ODDS,
    BELOW,
    CARDS,
    CHOOSE,
    CONTAINS,
    COUNT_CODE,
    MOST_HIDDEN,
    PLAYED,
    RANKS,
    RISES,
    SEAT_SCALE,
    STOCK_CODE,
    SUBSETS,
    SUITS,
    TABLE,
    WHOLE_HAND,
    Description,
    PlayFeatures,
)

Record = Any  # one element of an array of `_POSITION` or `_OUTCOME`

_SEEN_AT, _SEAT_AT, _TABLE_AT, _ACTION_AT = OBSERVATION.at, SEAT.at, TABLE.at, ACTION_WITH_ODDS.at
_SEAT_SIZE = SEAT.size
_SUBSETS_INSIDE = CONTAINS @ (1 << np.arange(SUBSETS))  # [subset]: the set of the subsets that lie inside it
_BITS_OF_BYTE = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(np.float32)
_FOUR_KINGS = 4 * RANKS
# A set of cards has bit 16 * copy + 13 - rank for each card. A set of ranks times this is the set of all their copies.
_EVERY_COPY = 0x0001_0001_0001_0001

# What one observation says.
_POSITION = np.dtype(
    [
        ("ranks", "i8", (HAND_LIMIT,)),  # by slot: 1 to 13, or 0 for an empty one
        ("suits", "i8", (HAND_LIMIT,)),  # by slot: a set of one suit, or of none
        ("unseen", "i8", (RANKS + 1,)),  # by rank, the unseen copies
        ("unseen_up_to", "i8", (RANKS + 1,)),  # by rank, the unseen cards of that rank or lower
        ("unseen_cards", "i8"),  # as a set
        ("legal", "i8", (NUM_ACTIONS + 1,)),  # the legal actions, in its first `legal_count` places
        ("legal_count", "i8"),
        ("legal_passes", "i8"),  # a set of subsets
        ("count", "i8"),
        ("stock", "i8"),
        ("hand_total", "i8"),
        ("seats_in", "i8"),
        ("others_cards", "i8"),  # held by the other seats that are still in
        ("next_cards", "i8"),  # held by the next of them
        ("mean", "f4"),  # of an unseen card's rank
        ("variance", "f4"),
    ]
)
# What one action leaves.
_OUTCOME = np.dtype(
    [
        ("count", "i8"),
        ("totals", "i8"),  # the feature of that name, as a set
        ("size", "i8"),  # how many cards are kept
        ("total", "i8"),  # their total
        ("highest", "i8"),  # their highest rank, or 0
    ]
)


class CompiledPlayFeatures(PlayFeatures):
    compiled_for = GAME

    def compiled(self, observation: Array, mask: Array) -> Description:
        legal_actions = int(np.count_nonzero(mask))
        table = empty_rows(len(mask), TABLE)
        actions = empty_rows(legal_actions, self.action_layout)
        row, number = np.empty((2, legal_actions), np.int64)
        scratch = np.zeros(1, _POSITION), np.zeros(1, _OUTCOME)
        _describe(observation, mask, self.with_odds, *scratch, table.numpy(), actions.numpy(), row, number)
        return Description(table, actions, torch.from_numpy(row), torch.from_numpy(number))


@rule
def _clamp(value: int, lowest: int, highest: int) -> int:
    return min(max(value, lowest), highest)


@rule
def _write(out: Array, start: int, values: Array) -> None:
    for index in range(len(values)):
        out[np.uint64(start + index)] = values[index]  # An unsigned index needs no check for counting from the end.


@rule
def _write_at_least(out: Array, start: int, value: int, first: int, last: int) -> None:
    """Whether `value` is at least each of `first` to `last`."""
    reached = _BITS_OF_BYTE[(1 << _clamp(value - first + 1, 0, 8)) - 1]
    for index in range(last - first + 1):
        out[np.uint64(start + index)] = reached[index]


@rule
def _read_hand(seen: Array, position: Record) -> None:
    position.hand_total = 0
    for slot in range(HAND_LIMIT):
        position.ranks[slot] = _clamp(rank_in_slot(seen, slot), 0, RANKS)
        position.hand_total += position.ranks[slot]
        suits = 0
        for suit in range(SUITS):
            suits |= seen[_SEEN_AT.hand_suit + SUITS * slot + suit] << suit
        position.suits[slot] = suits


@rule
def _read_unseen_cards(seen: Array, position: Record) -> None:
    for rank in range(1, RANKS + 1):
        copies = SUITS
        for suit in range(SUITS):
            copies -= seen[_SEEN_AT.face_up + SUITS * (rank - 1) + suit]
        position.unseen[rank] = copies
    for slot in range(HAND_LIMIT):
        position.unseen[np.uint64(position.ranks[slot])] -= 1  # An empty slot counts against rank 0, which is not read.

    cards = as_set = total = total_of_squares = 0
    for rank in range(1, RANKS + 1):
        copies = _clamp(position.unseen[rank], 0, SUITS)
        cards += copies
        position.unseen_up_to[rank] = cards
        as_set |= (_EVERY_COPY >> 16 * (SUITS - copies) if copies else 0) << (RANKS - rank)
        total += copies * rank
        total_of_squares += copies * rank * rank
    mean = total / max(1, cards)
    position.unseen_cards = as_set
    position.mean = mean
    position.variance = total_of_squares / max(1, cards) - mean * mean


@rule
def _read_legal_actions(mask: Array, position: Record) -> None:
    found = passes = 0
    for action in range(NUM_ACTIONS):
        position.legal[np.uint64(found)] = action
        found += mask[action] != 0
    for action in range(FIRST_PASS, DROP):
        passes |= (mask[action] != 0) << PLAYED[action]
    position.legal_count = found
    position.legal_passes = passes


@rule
def _describe_table(seen: Array, position: Record, out: Array) -> None:
    """Write `TABLE`, and note in `position` what the seats hold."""
    clear(out)
    position.count = _clamp(seen[_SEEN_AT.count], 0, HIGHEST_COUNT)
    position.stock = _clamp(seen[_SEEN_AT.stock], 0, CARDS - 1)
    position.others_cards = position.next_cards = 0
    place = 0
    for seat in range(1, MAX_PLAYERS):
        first = _SEEN_AT.seats + _SEAT_SIZE * seat
        if not seen[first + _SEAT_AT.still_in]:
            continue
        for field in range(_SEAT_SIZE):
            out[np.uint64(_TABLE_AT.others + _SEAT_SIZE * place + field)] = seen[first + field] * SEAT_SCALE[field]
        cards = seen[first + _SEAT_AT.hand_size]
        _write_at_least(out, _TABLE_AT.others_cards + 5 * place, cards, 1, 5)
        _write_at_least(out, _TABLE_AT.others_old_cards + 4 * place, cards - seen[first + _SEAT_AT.last_drew], 1, 4)
        position.others_cards += cards
        if place == 0:
            position.next_cards = cards
        place += 1
    position.seats_in = max(1, place + seen[_SEEN_AT.seats + _SEAT_AT.still_in])

    for seat in range(MAX_PLAYERS):
        out[_TABLE_AT.seated + seat] = seen[_SEEN_AT.seats + _SEAT_SIZE * seat + _SEAT_AT.seated]
    for index in range(RANKS):
        out[_TABLE_AT.unseen + index] = position.unseen[index + 1] / 2 - 1
    _write(out, _TABLE_AT.count, COUNT_CODE[position.count])
    _write(out, _TABLE_AT.stock, STOCK_CODE[position.stock])


@rule
def _describe_kept_cards(position: Record, action: int, after: Record, out: Array) -> None:
    """Write the features of the cards that an action keeps, and fill in `after`."""
    kept = WHOLE_HAND - PLAYED[action]
    size = total = highest = 0
    totals = 1  # the set of what some kept cards add up to
    suits_of_one = suits_of_two = suits_of_three = 0
    for slot in range(HAND_LIMIT):
        rank = position.ranks[slot] * has_bit(kept, slot)
        suit = position.suits[slot] * has_bit(kept, slot)
        size += rank > 0
        total += rank
        highest = max(highest, rank)
        totals |= totals << rank
        suits_of_three |= suits_of_two & suit
        suits_of_two |= suits_of_one & suit
        suits_of_one |= suit
        out[np.uint64(_ACTION_AT.kept_ranks + max(0, rank - 1))] += np.float32(rank > 0)
    for slot in range(HAND_LIMIT):
        index = max(0, position.ranks[slot] - 1)
        out[np.uint64(_ACTION_AT.kept_pairs + index)] = out[np.uint64(_ACTION_AT.kept_ranks + index)] >= 2
    count = min(position.hand_total - total, HIGHEST_COUNT) if action < FIRST_PASS else position.count

    # Shift the set so that bit BELOW stands for the count. Only all five cards can pass four kings, and their total
    # may not fit in 64 bits, so it is marked apart. So is the empty subset's, which stands for any below the range.
    totals &= (2 << _FOUR_KINGS) - 1
    totals = totals >> (count - BELOW) if count >= BELOW else totals << (BELOW - count)
    totals |= 1 << (_clamp(total - count, -BELOW, ABOVE) + BELOW)
    totals |= count >= BELOW
    for byte in range((BELOW + 1 + ABOVE) // 8):
        _write(out, _ACTION_AT.totals + 8 * byte, _BITS_OF_BYTE[(totals >> 8 * byte) & 255])

    _write_at_least(out, _ACTION_AT.kept_cards, size, 1, HAND_LIMIT)
    out[_ACTION_AT.suits_of_two] = count_bits(suits_of_two)
    out[_ACTION_AT.suits_of_three] = count_bits(suits_of_three)
    out[_ACTION_AT.keeps_pass] = position.legal_passes & _SUBSETS_INSIDE[kept] != 0
    out[_ACTION_AT.kept_total] = (total - count) / 16
    _write_at_least(out, _ACTION_AT.highest_kept, highest, 10, RANKS)
    out[_ACTION_AT.outranked] = 1 / (1 + position.unseen_up_to[RANKS] - position.unseen_up_to[highest])
    after.count, after.totals, after.size, after.total, after.highest = count, totals, size, total, highest


@rule
def _describe_move(position: Record, action: int, after: Record, out: Array) -> None:
    """Write the kind of action, and the count and the stock that it leaves."""
    _write(out, _ACTION_AT.count, COUNT_CODE[after.count])
    out[_ACTION_AT.is_raise] = action < FIRST_PASS
    out[_ACTION_AT.is_play] = action < DROP
    for cards in range(MOST_DRAWN + 1):
        out[_ACTION_AT.is_draw + cards] = action == FIRST_DRAW + cards
    stock = position.stock - max(0, action - FIRST_DRAW)
    for index in range(4):
        out[_ACTION_AT.stock_below + index] = stock <= index
    for_each_seat = np.float32(stock) / np.float32(position.seats_in)
    for index in range(6):
        out[_ACTION_AT.stock_rounds + index] = min(np.float32(1), for_each_seat * np.float32(1 / (index + 1)))


@rule
def _showdown(position: Record, highest: int, drawn: int) -> Any:
    hidden = position.others_cards + drawn
    chosen = _clamp(hidden, 0, MOST_HIDDEN)
    all_ways = max(np.float32(1), CHOOSE[position.unseen_up_to[RANKS], chosen])
    none_higher = CHOOSE[position.unseen_up_to[highest], chosen]
    all_lower = CHOOSE[position.unseen_up_to[max(0, highest - 1)], chosen]
    kept_wins = (none_higher + all_lower) / (all_ways + all_ways)
    return 2 * (kept_wins + (1 - kept_wins) * drawn / max(1, hidden)) - 1


@rule
def _describe_odds(position: Record, action: int, after: Record, out: Array) -> None:
    largest_draw = min(MOST_DRAWN, HAND_LIMIT - after.size, position.stock)
    drawn = action - FIRST_DRAW if action >= FIRST_DRAW else largest_draw
    stock = position.stock - drawn
    showdown = _showdown(position, after.highest, drawn)
    out[_ACTION_AT.showdown_now] = _showdown(position, after.highest, 0)
    out[_ACTION_AT.showdown] = showdown
    out[_ACTION_AT.showdown_if_last] = 2 * showdown * (stock == 0)
    out[_ACTION_AT.showdown_if_near] = 2 * showdown * (stock <= MOST_DRAWN)
    out[_ACTION_AT.empties_stock] = stock == 0
    out[_ACTION_AT.drawn] = drawn / 2
    out[_ACTION_AT.fills_hand] = after.size + drawn == HAND_LIMIT
    out[_ACTION_AT.stock_is_odd] = stock & 1

    # Bit BELOW + i of `raised` says whether some kept cards raise a count that is i higher. A drawn card of rank r
    # helps them just as a count lower by r would, so the bits below that one are the helpful ranks, from the king up.
    raised = 0
    for excess in range(1, HIGHEST_RISE + 1):
        raised |= after.totals >> excess
    weight = np.float32(2 * (drawn > 0) / max(1, position.unseen_up_to[RANKS]))
    for rise in range(RISES):
        can_raise = has_bit(raised, BELOW + rise)
        helpful_ranks = (raised >> (BELOW + rise - RANKS)) & ((1 << RANKS) - 1)
        helpful_cards = count_bits(helpful_ranks * _EVERY_COPY & position.unseen_cards)
        out[_ACTION_AT.can_raise + rise] = can_raise
        out[_ACTION_AT.draws_raise + rise] = weight * np.float32(helpful_cards * (1 - can_raise))
        out[_ACTION_AT.rise + rise] = after.count - position.count == rise

    mean, variance, next_cards = position.mean, position.variance, position.next_cards
    own_margin = (after.total + drawn * mean - after.count - 3) / np.sqrt(drawn * variance + 4)
    next_margin = (next_cards * mean - after.count) / np.sqrt(next_cards * variance + 4)
    out[_ACTION_AT.own_margin] = 2 * own_margin / (1 + abs(own_margin))
    out[_ACTION_AT.own_margin_clipped] = min(1.0, max(-1.0, own_margin / 2))
    out[_ACTION_AT.next_margin] = 2 * next_margin / (1 + abs(next_margin))


@kernel
def _describe(
    observations: Array,
    masks: Array,
    with_odds: bool,
    positions: Array,
    outcomes: Array,
    tables: Array,
    actions: Array,
    rows: Array,
    numbers: Array,
) -> None:
    """Fill the last four arrays, which are those of a `Description`. `positions` and `outcomes` are scratch space."""
    position, after = positions[0], outcomes[0]
    written = 0
    for row in range(len(masks)):
        seen = observations[row]
        _read_hand(seen, position)
        _read_unseen_cards(seen, position)
        _read_legal_actions(masks[row], position)
        _describe_table(seen, position, tables[row])
        for index in range(position.legal_count):
            action, out = position.legal[index], actions[written]
            rows[written], numbers[written] = row, action
            for rank in range(RANKS):
                out[_ACTION_AT.kept_ranks + rank] = out[_ACTION_AT.kept_pairs + rank] = 0
            _describe_kept_cards(position, action, after, out)
            _describe_move(position, action, after, out)
            if with_odds:
                _describe_odds(position, action, after, out)
            written += 1
