"""The rules of 1234: the deal, a turn, the end and the reward. What counts as a play is in `plays`."""

import numpy as np

from baraha.engine.bits import count_bits, has_bit, lowest_bit, without_lowest
from baraha.engine.compiling import rule
from baraha.engine.table import ActionSet, Table, action_set, draw_card, seat_after, stock_size
from baraha.games.thai_1234.lookup import VALUE, legal_plays, slots
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    HAND_LIMIT,
    MOST_DRAWN,
    WAIT,
    subset_played,
)
from baraha.games.thai_1234.table import note_deal, note_draw, note_drop, note_play, real_card


@rule
def top_card(table: Table) -> int:
    return real_card(table, draw_card(table))


@rule
def deal(table: Table) -> None:
    for seat in range(table.players):
        table.hands[seat] = 0
        note_deal(table, seat)
    seat = seat_after(table, table.dealer, table.players - 1)  # on the dealer's left
    for _ in range(table.hand_limit * table.players):
        table.hands[seat] |= 1 << top_card(table)
        seat = seat_after(table, seat, 1)
    turned_up = top_card(table)
    table.face_up = 1 << turned_up
    table.count = VALUE[turned_up]
    table.still_in = (1 << table.players) - 1
    table.winners = 0
    table.drawing = False
    table.turn = seat_after(table, table.dealer, 1)


@rule
def legal(table: Table, seat: int) -> ActionSet:
    if table.over or seat != table.turn:
        return action_set(WAIT, 1)
    hand = table.hands[seat]
    if table.drawing:
        most = min(MOST_DRAWN, table.hand_limit - count_bits(hand), stock_size(table))
        return action_set(FIRST_DRAW, (2 << most) - 1)
    plays = legal_plays(hand, table.count)
    return action_set(0, plays if plays else 1 << DROP)


@rule
def play(table: Table, actions: np.ndarray) -> None:
    action = actions[0]
    if action < DROP:
        put_down(table, subset_played(action), action >= FIRST_PASS)
    elif action == DROP:
        drop(table)
    else:
        draw(table, action - FIRST_DRAW)


@rule
def put_down(table: Table, subset: int, is_pass_play: bool) -> None:
    cards = slots(table.hands[table.turn])
    played = total = 0
    for slot in range(HAND_LIMIT):
        used = (subset >> slot) & 1
        played |= used << cards[slot]
        total += used * VALUE[cards[slot]]
    new_count = table.count if is_pass_play else total
    note_play(table, cards, subset, new_count, is_pass_play)
    table.hands[table.turn] ^= played
    table.face_up |= played
    table.count = new_count
    table.drawing = True


@rule
def draw(table: Table, cards: int) -> None:
    for _ in range(cards):
        table.hands[table.turn] |= 1 << top_card(table)
    note_draw(table, cards)
    table.drawing = False
    if stock_size(table) == 0:
        showdown(table)
    else:
        next_turn(table)


@rule
def drop(table: Table) -> None:
    note_drop(table)
    table.still_in ^= 1 << table.turn
    if without_lowest(table.still_in) == 0:
        table.winners = table.still_in
        table.over = True
    else:
        next_turn(table)


@rule
def next_turn(table: Table) -> None:
    later = table.still_in & ~((2 << table.turn) - 1)
    table.turn = lowest_bit(later if later else table.still_in)


@rule
def showdown(table: Table) -> None:
    best = -1
    for seat in range(table.players):
        if has_bit(table.still_in, seat):
            highest = 0
            for card in slots(table.hands[seat]):
                highest = max(highest, VALUE[card])
            if highest > best:
                best, table.winners = highest, 0
            if highest == best:
                table.winners |= 1 << seat
    table.over = True


@rule
def reward(table: Table, seat: int) -> float:
    share = has_bit(table.winners, seat) / count_bits(table.winners)
    return (table.players * share - 1) / (table.players - 1)
