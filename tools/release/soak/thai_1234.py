"""What must hold at a table of 1234. This calls none of the game's rules."""

from typing import Any

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import count_bits
from baraha.engine.compiling import rule

ENDINGS = ("left one player in", "went to a showdown")
_DROP, _WAIT = 62, 67
_ALL_CARDS = (1 << 52) - 1


@rule
def keeps_its_cards(table: Any) -> bool:
    """Each card is in the stock, face up, or in one hand of at most five."""
    stock = 0
    for position in range(np.uint64(table.drawn), np.uint64(52)):
        stock |= 1 << table.deck[position]
    found, twice, largest = stock | table.face_up, stock & table.face_up, 0
    for seat in range(table.players):
        twice |= found & table.hands[seat]
        found |= table.hands[seat]
        largest = max(largest, count_bits(table.hands[seat]))
    return found == _ALL_CARDS and not twice and largest <= 5 and count_bits(stock) == 52 - table.drawn


@rule
def offers_a_move(table: Any, masks: Array) -> bool:
    """The seat to move is still in, and has a move. It may drop only if it has no other."""
    mask, legal = masks[0], 0
    for action in range(_WAIT):
        legal += mask[action]
    return (table.still_in >> table.turn) & 1 == 1 and legal > 0 and not mask[_WAIT] and (legal == 1 or not mask[_DROP])


@rule
def is_finished(table: Any, _before: Any) -> bool:
    return count_bits(table.still_in) == 1 or table.drawn == 52


@rule
def ending(table: Any) -> int:
    return int(count_bits(table.still_in) > 1)


@rule
def _standing(table: Any, seat: int) -> int:
    """The rank of its highest card: 0 with none, and -1 once it has dropped."""
    rank = 0
    while table.hands[seat] >> (4 * rank):
        rank += 1
    return rank if (table.still_in >> seat) & 1 else -1


@rule
def pays_as_stated(table: Any, rewards: Array) -> bool:
    best, winners, players = -1, 0, table.players
    for seat in range(players):
        standing = _standing(table, seat)
        winners = 1 if standing > best else winners + (standing == best)
        best = max(best, standing)
    for seat in range(players):
        share = (_standing(table, seat) == best) / winners
        if not abs(rewards[seat] - (players * share - 1) / (players - 1)) < 1e-6:
            return False
    return True


@rule
def most_steps(table: Any) -> int:
    """A play and a draw for each card but the one turned up, and a drop for each seat but one."""
    return 2 * 51 + table.players - 1


def double_a_card(tables: Array) -> None:
    tables["face_up"] |= tables["hands"][:, 0] | tables["hands"][:, 1]
