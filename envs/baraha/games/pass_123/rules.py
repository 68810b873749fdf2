"""The rules of 1-2-3 Pass: the deal, a beat, the end and the reward. The race is in `race`."""

import numpy as np

from baraha.engine.bits import clear, has_bit
from baraha.engine.compiling import rule
from baraha.engine.table import ActionSet, Table, action_set, draw_card, seat_after, widen
from baraha.games.pass_123.race import last_to_land
from baraha.games.pass_123.table import (
    FIRST_LOOK,
    FIRST_WATCH,
    HAND_DOWN,
    HAND_SIZE,
    MEMORY,
    NOBODY,
    grow_older,
    is_seen,
    note_look,
    note_passed,
    note_received,
)

_UNSEEN_AGE = MEMORY.at.unseen_age
_LAST_SLOT = HAND_SIZE - 1


@rule
def deal(table: Table) -> None:
    for slot in range(HAND_SIZE):
        for places in range(1, table.players + 1):
            table.hands[seat_after(table, table.dealer, places), slot] = draw_card(table)
    table.passes = table.completers = table.watchers = 0
    table.loser = NOBODY
    table.timed_seats = 0
    for seat in range(table.players):
        clear(table.memory[seat])
        table.trails[seat] = 0
        arrange(table, seat)


@rule
def arrange(table: Table, seat: int) -> None:
    """Sort a hand whose cards are all seen, and notice four of a kind."""
    hand = table.hands[seat]
    for left, right in ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2)):
        hand[left], hand[right] = min(hand[left], hand[right]), max(hand[left], hand[right])
    table.completers |= (hand[0] >> 2 == hand[_LAST_SLOT] >> 2) << seat


@rule
def legal(table: Table, seat: int) -> ActionSet:
    if table.over:
        return action_set(FIRST_LOOK, 1)
    if has_bit(table.completers, seat):
        return action_set(HAND_DOWN, 1)
    return action_set(FIRST_LOOK, 0b1111_1111 if table.attention else 0b1111)


@rule
def play(table: Table, actions: np.ndarray) -> None:
    watchers = 0
    for seat in range(table.players):
        watchers |= (FIRST_WATCH <= actions[seat] < HAND_DOWN) << seat
    table.watchers = watchers
    if table.completers:
        table.loser = last_to_land(table)
        table.over = True
    else:
        pass_cards(table, actions)
        table.over = table.passes == table.max_passes and not table.completers


@rule
def pass_cards(table: Table, actions: np.ndarray) -> None:
    last_seat = table.players - 1
    arriving = widen(table.hands[last_seat, actions[last_seat] & 3])
    for seat in range(table.players):
        grow_older(table.memory[seat])
        leaving = put_down(table, seat, actions[seat] & 3)
        pick_up(table, seat, arriving)
        if not has_bit(table.watchers, seat):
            look_at_cards(table, seat)
        arriving = leaving
    table.passes += 1


@rule
def put_down(table: Table, seat: int, slot: int) -> int:
    """Take a card out, and close the gap so that the last slot is free."""
    hand, memory = table.hands[seat], table.memory[seat]
    card = widen(hand[slot])
    note_passed(table, seat, card, is_seen(table, seat, slot))
    for kept in range(_LAST_SLOT):
        source = kept + (kept >= slot)
        hand[kept], memory[_UNSEEN_AGE + kept] = hand[source], memory[_UNSEEN_AGE + source]
    return card


@rule
def pick_up(table: Table, seat: int, card: int) -> None:
    table.hands[seat, _LAST_SLOT] = card
    table.memory[seat, _UNSEEN_AGE + _LAST_SLOT] = 1


@rule
def look_at_cards(table: Table, seat: int) -> None:
    hand, memory = table.hands[seat], table.memory[seat]
    note_look(table, seat, hand[_LAST_SLOT])
    for slot in range(HAND_SIZE):
        note_received(memory, hand[slot], memory[_UNSEEN_AGE + slot], not is_seen(table, seat, slot))
        memory[_UNSEEN_AGE + slot] = 0
    arrange(table, seat)


@rule
def reward(table: Table, seat: int) -> float:
    safe = table.loser != NOBODY and table.loser != seat
    return 1 / (table.players - 1) if safe else -1.0
