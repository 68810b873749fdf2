"""The part of a table that every game shares: its seats, its deck and whose turn it is.

A table is one record of a structured array, random state included, so copying the record clones the game.
"""

from typing import Any, TypeAlias

import numpy as np

from baraha.engine.bits import has_bit
from baraha.engine.chance import STRIDE, below, scramble
from baraha.engine.compiling import rule

Table: TypeAlias = Any
#: Which of up to 128 actions are legal: the bits of actions 0 to 63, then those of 64 to 127.
ActionSet: TypeAlias = tuple[int, int]

MAX_ACTIONS = 128
MAX_SEATS = 15
ANY_DEALER = -1

_SHARED_FIELDS = [
    ("key", "u8"),  # decides this hand's deal
    ("stream", "u8"),  # the state of the shuffle
    ("offenders", "i2"),  # the set of seats that forfeited the hand
    ("players", "i1"),
    ("dealer", "i1"),
    ("turn", "i1"),  # unused where all seats act at once
    ("over", "?"),
    ("stacked", "?"),  # the deck's order was given
    ("deck_size", "i1"),
    ("drawn", "i1"),
    ("deck", "i1", (52,)),  # cards are numbered from 0 in ascending order of those in play
]
_NEW_DECK = np.arange(52, dtype=np.int8)


def table_dtype(*fields: tuple[Any, ...]) -> np.dtype:
    """The record of one table: the shared fields and a game's own, widest first so that none needs padding."""
    return np.dtype(sorted([*_SHARED_FIELDS, *fields], key=lambda field: -np.dtype(field[1]).alignment), align=True)


@rule
def widen(value: Any) -> int:
    """A table's small integer as an int64. Numba would keep it 8 bits wide, and compile each rule twice."""
    return np.int64(value)  # type: ignore[return-value]


@rule
def roll(table: Table, limit: int) -> int:
    """A uniform integer below `limit` from the table's stream."""
    table.stream += STRIDE
    return below(scramble(table.stream), limit)


@rule
def open_hand(table: Table, dealer: int, stacked: bool) -> None:
    """Get ready to deal the hand that `table.key` names, or the one already in `table.deck` if `stacked`."""
    table.stream = scramble(table.key)
    # Rolled even when the dealer is given, so that the choice of dealer leaves the shuffle alone.
    drawn_dealer = roll(table, table.players)
    table.dealer = drawn_dealer if dealer == ANY_DEALER else dealer
    table.turn = table.drawn = table.offenders = 0
    table.over = False
    table.stacked = stacked
    if not stacked:
        for position in range(52):
            table.deck[position] = _NEW_DECK[position]


@rule
def stock_size(table: Table) -> int:
    """How many cards are left to draw."""
    return table.deck_size - table.drawn


@rule
def draw_card(table: Table) -> int:
    """Take the top card, numbered from 0 among those in play. The shuffle goes only as far as cards are drawn."""
    top = np.uint8(table.drawn)
    chosen = np.uint8(top + (0 if table.stacked else roll(table, stock_size(table))))
    card = table.deck[chosen]
    table.deck[chosen] = table.deck[top]
    table.deck[top] = card
    table.drawn = top + 1
    return widen(card)


@rule
def take_card(table: Table, card: int) -> int:
    """Take this card out of the stock, so that `draw_card` cannot give it. Returns the card."""
    top = table.drawn
    for position in range(top, table.deck_size):
        if table.deck[position] == card:
            table.deck[position] = table.deck[top]
            table.deck[top] = card
            table.drawn = top + 1
            break
    return widen(card)


@rule
def seat_after(table: Table, seat: int, places: int) -> int:
    """The seat that is 0 to `players` places further round the table."""
    further = seat + places
    return further - table.players if further >= table.players else further


@rule
def action_set(first: int, bits: int) -> ActionSet:
    """The actions `first + i`, for each member i of `bits`."""
    if first == 0:
        return bits, 0
    if first < 64:
        return bits << first, bits >> (64 - first)
    return 0, bits << (first - 64)


@rule
def allows(actions: ActionSet, action: int) -> bool:
    return has_bit(actions[0] if action < 64 else actions[1], action & 63)
