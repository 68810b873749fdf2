"""The rules of Kuhn poker, and what a seat sees. The cards are numbered 0 to 2: jack, queen and king."""

import numpy as np

from baraha.authoring import (
    ActionSet,
    Field,
    Layout,
    Table,
    action_set,
    draw_card,
    rule,
    seat_after,
    table_dtype,
    take_card,
)

JACK, QUEEN, KING = range(3)
CHECK, BET = range(2)  # After a bet, they are a fold and a call.
MOST_MOVES = 3

TABLE = table_dtype(
    ("cards", "i1", (2,)),  # by seat
    ("stakes", "i1", (2,)),  # the chips that each seat has put in
    ("moves", "i1", (MOST_MOVES,)),
    ("moves_made", "i1"),
)

_MOVES = Field("moves", (MOST_MOVES, 2), 1, "The actions so far, each one-hot")
OBSERVATION = Layout(
    _MOVES,
    Field("card", (3,), 1, "The seat's card, one-hot"),
    Field("first", (), 1, "1 if the seat acts first"),
)
STATE = Layout(
    _MOVES,
    Field("cards", (2,), KING, "Each seat's card"),
    Field("dealer", (), 1, "The seat that acts second"),
)
_AT, _STATE_AT = OBSERVATION.at, STATE.at


@rule
def deal(table: Table) -> None:
    table.turn = seat_after(table, table.dealer, 1)
    table.cards[table.turn] = draw_card(table)
    table.cards[table.dealer] = draw_card(table)
    table.stakes[0] = table.stakes[1] = 1
    table.moves_made = 0


@rule
def legal(table: Table, seat: int) -> ActionSet:
    waiting = table.over or seat != table.turn
    return action_set(CHECK, 0b01 if waiting else 0b11)


@rule
def play(table: Table, actions: np.ndarray) -> None:
    answering = table.stakes[0] != table.stakes[1]
    table.stakes[table.turn] += actions[0]
    table.moves[table.moves_made] = actions[0]
    table.moves_made += 1
    table.over = answering or (table.moves_made == 2 and actions[0] == CHECK)
    table.turn = seat_after(table, table.turn, 1)


@rule
def reward(table: Table, seat: int) -> float:
    """The loser's stake. A seat that folded has the smaller one; otherwise the higher card wins."""
    own, other = table.stakes[seat], table.stakes[1 - seat]
    wins = own > other or (own == other and table.cards[seat] > table.cards[1 - seat])
    return float(other if wins else -own)


@rule
def _write_moves(table: Table, out: np.ndarray, start: int) -> None:
    for move in range(table.moves_made):
        out[start + 2 * move + table.moves[move]] = 1


@rule
def observe(table: Table, seat: int, out: np.ndarray) -> None:
    _write_moves(table, out, _AT.moves)
    out[_AT.card + table.cards[seat]] = 1
    out[_AT.first] = seat != table.dealer


@rule
def reveal(table: Table, out: np.ndarray) -> None:
    _write_moves(table, out, _STATE_AT.moves)
    for seat in range(2):
        out[_STATE_AT.cards + seat] = table.cards[seat]
    out[_STATE_AT.dealer] = table.dealer


@rule
def determinize(table: Table, seat: int, observation: np.ndarray) -> None:
    """Optional, for search: fill a blank table at random, so that the seat is to move with this observation."""
    other = 1 - seat
    table.dealer = other if observation[_AT.first] else seat
    for card in range(3):
        if observation[_AT.card + card]:
            table.cards[seat] = take_card(table, card)
    table.cards[other] = draw_card(table)

    # A hand goes on after a bet only until it is answered, so any bet so far is the other seat's.
    table.stakes[0] = table.stakes[1] = 1
    table.moves_made = 0
    for move in range(MOST_MOVES):
        for action in (CHECK, BET):
            if observation[_AT.moves + 2 * move + action]:
                table.moves[move] = action
                table.moves_made += 1
                table.stakes[other] += action
