"""Every legal play of a hand at once, from tables that are built here by asking the plain rules in `plays`.

A hand is a set of cards, and an answer is a set of subsets of its slots, each held as bits.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations_with_replacement, product

import numpy as np

from baraha.engine.bits import count_bits, lowest_bit, without_lowest
from baraha.engine.compiling import rule
from baraha.engine.table import widen
from baraha.games.thai_1234.plays import (
    ACE,
    FIRST_PASS,
    FIRST_RAISE,
    HAND_LIMIT,
    HIGHEST_COUNT,
    SUBSETS,
    TEN,
    is_raise,
    passes_by_rank,
    passes_by_suit,
    slots_of,
)

Slots = tuple[int, int, int, int, int]

NO_CARD = 52  # An empty slot holds this or a higher number, and is worth 0.
VALUE = np.array([card // 4 + 1 if card < NO_CARD else 0 for card in range(64)], np.int8)
_FILLERS = 0b11111 << NO_CARD
_MOST_IN_TWO_SLOTS = 26


@rule
def slots(hand: int) -> Slots:
    """The cards of a hand in ascending order."""
    first = hand | _FILLERS
    second = without_lowest(first)
    third = without_lowest(second)
    fourth = without_lowest(third)
    fifth = without_lowest(fourth)
    return lowest_bit(first), lowest_bit(second), lowest_bit(third), lowest_bit(fourth), lowest_bit(fifth)


@rule
def _rank_pattern(cards: Sequence[int]) -> int:
    """A number for all that pass plays ask of ranks: which are aces or pictures, and which neighbours are equal."""
    pattern, previous = 0, 0
    for slot in range(HAND_LIMIT):
        rank = (cards[slot] >> 2) + 1
        pattern = 6 * pattern + 2 * (int(rank > ACE) + int(rank > TEN)) + int(rank == previous)
        previous = rank
    return pattern


@rule
def _suit_pattern(cards: Sequence[int]) -> int:
    pattern = 0
    for slot in range(HAND_LIMIT):
        pattern = 4 * pattern + (cards[slot] & 3)
    return pattern


def _tabulate_passes(passes: Callable[[list[int]], bool], examples: Iterable[tuple[int, Sequence[int]]]) -> np.ndarray:
    """For each pattern, the subsets that pass, found from one example of its ranks or suits."""
    example_of = dict(examples)
    subsets = [slots_of(subset) for subset in range(SUBSETS + 1)]
    table = np.zeros(max(example_of) + 1, np.uint32)
    for pattern, example in example_of.items():
        table[pattern] = sum(1 << subset for subset, used in enumerate(subsets) if passes([example[i] for i in used]))
    return table


def _tabulate_raises() -> np.ndarray:
    """`[a, b, c, count + 26]`: the subsets of three slots of those values, empty one included, that raise `count`."""
    values = np.ix_(range(14), range(14), range(14))
    counts = np.arange(-_MOST_IN_TWO_SLOTS, HIGHEST_COUNT + 1)
    table = np.zeros((14, 14, 14, len(counts)), np.uint8)
    for subset in range(8):
        total = sum((values[slot] for slot in slots_of(subset)), np.zeros((1, 1, 1), int))
        table |= np.uint8(1 << subset) * is_raise(total[..., None], counts)
    return table


# Ranks enough to make every pattern. Empty slots look like ranks 14 and 15, and their subsets are never used.
_EXAMPLE_RANKS = combinations_with_replacement((1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15), HAND_LIMIT)
_PASSES_BY_RANK = _tabulate_passes(
    passes_by_rank, ((_rank_pattern([4 * (rank - 1) for rank in ranks]), ranks) for ranks in _EXAMPLE_RANKS)
)
_PASSES_BY_SUIT = _tabulate_passes(
    passes_by_suit, ((_suit_pattern(suits), suits) for suits in product(range(4), repeat=HAND_LIMIT))
)
_RAISES = _tabulate_raises()


@rule
def _raises(cards: Slots, count: int) -> int:
    # Each choice from the last two slots lowers the count that the first three have to raise.
    by_count = _RAISES[np.uint8(VALUE[cards[0]]), np.uint8(VALUE[cards[1]]), np.uint8(VALUE[cards[2]])]
    fourth, fifth = widen(VALUE[cards[3]]), widen(VALUE[cards[4]])
    subsets = 0
    for choice, value in enumerate((0, fourth, fifth, fourth + fifth)):
        subsets |= widen(by_count[np.uint8(count - value + _MOST_IN_TWO_SLOTS)]) << 8 * choice
    return subsets


@rule
def legal_plays(hand: int, count: int) -> int:
    """The set of raise and pass-play actions that a hand can make."""
    cards = slots(hand)
    passes = _PASSES_BY_RANK[np.uint16(_rank_pattern(cards))] | _PASSES_BY_SUIT[np.uint16(_suit_pattern(cards))]
    held = (1 << (1 << count_bits(hand))) - 1  # the subsets that use no empty slot
    # Actions start at subset 1.
    return (_raises(cards, count) & held) >> 1 << FIRST_RAISE | (widen(passes) & held) >> 1 << FIRST_PASS
