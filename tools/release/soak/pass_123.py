"""What must hold at a table of 1-2-3 Pass. This calls none of the game's rules."""

from typing import Any

from numpy import ndarray as Array

from baraha.engine.compiling import rule
from baraha.games.pass_123.table import MEMORY

ENDINGS = ("had a race", "reached the pass limit")
_HAND_DOWN = 8
_UNSEEN_AGE = MEMORY.at.unseen_age


@rule
def _sees_four(table: Any, seat: int) -> bool:
    hand, differs = table.hands[seat], 0
    for slot in range(4):
        differs |= (hand[slot] ^ hand[0]) >> 2 | table.memory[seat, _UNSEEN_AGE + slot]
    return differs == 0


@rule
def _completers(table: Any) -> int:
    seats = 0
    for seat in range(table.players):
        seats |= _sees_four(table, seat) << seat
    return seats


@rule
def keeps_its_cards(table: Any) -> bool:
    """The hands of four hold each card in play."""
    found = 0
    for seat in range(table.players):
        for slot in range(4):
            found |= 1 << table.hands[seat, slot]
    return found == (1 << 4 * table.players) - 1


@rule
def offers_a_move(table: Any, masks: Array) -> bool:
    """A seat that sees four of a kind can only put its hand down. Any other has all eight passes."""
    wrong = False
    for seat in range(table.players):
        must_go_down = _sees_four(table, seat)
        for action in range(_HAND_DOWN + 1):
            wrong |= masks[seat, action] != (must_go_down == (action == _HAND_DOWN))
    return not wrong


@rule
def is_finished(table: Any, before: Any) -> bool:
    return _completers(before) != 0 or (table.passes >= table.max_passes and _completers(table) == 0)


@rule
def ending(table: Any) -> int:
    return int(_completers(table) == 0)


@rule
def pays_as_stated(table: Any, rewards: Array) -> bool:
    """After a race one seat loses, and never a lone completer. At the limit all do."""
    losers, completers = 0, _completers(table)
    for seat in range(table.players):
        if rewards[seat] == -1:
            losers |= 1 << seat
        elif not abs(rewards[seat] - 1 / (table.players - 1)) < 1e-6:
            return False
    if completers == 0:
        return losers == (1 << table.players) - 1
    return losers != 0 and losers & (losers - 1) == 0 and losers != completers


@rule
def most_steps(table: Any) -> int:
    """Ten passes for each player, and the race."""
    return 10 * table.players + 1


def double_a_card(tables: Array) -> None:
    tables["hands"][:, 0, 0] = tables["hands"][:, 1, 0]
