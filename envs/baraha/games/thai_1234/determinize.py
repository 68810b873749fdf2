"""A table that fits one observation, for search: the cards that the seat cannot see are dealt at random."""

import numpy as np

from baraha.engine.bits import count_bits, has_bit, nth_bit
from baraha.engine.compiling import rule
from baraha.engine.table import Table, roll, seat_after, stock_size, widen
from baraha.games.thai_1234.lookup import legal_plays, slots
from baraha.games.thai_1234.observation import OBSERVATION, rank_in_slot
from baraha.games.thai_1234.plays import FIRST_DRAW, FIRST_PASS, HAND_LIMIT
from baraha.games.thai_1234.rules import top_card
from baraha.games.thai_1234.table import SEAT, real_card

_AT, _SEAT_AT, _ROW = OBSERVATION.at, SEAT.at, SEAT.size
# A seat that dropped had no play. Such hands are rare at low counts, and the last try is kept whatever it holds.
_TRIES_FOR_A_DROP = 8
_TRIES_FOR_SUITS = 40


@rule
def determinize(table: Table, observation: np.ndarray) -> None:
    table.hands[0] = _own_hand(observation) & table.cards
    table.face_up = table.still_in = table.winners = 0
    table.drawn = table.deck_size
    for number in range(table.deck_size):
        card = real_card(table, number)
        table.face_up |= observation[_AT.face_up + card] << card
        if not has_bit(table.face_up | table.hands[0], card):
            table.drawn -= 1
            table.deck[table.drawn] = number
    for seat in range(table.players):
        for position in range(_ROW):
            table.seats[seat, position] = observation[_AT.seats + _ROW * seat + position]
        table.seats[seat, _SEAT_AT.seated] = 1
        table.still_in |= table.seats[seat, _SEAT_AT.still_in] << seat
        if seat > 0:
            _deal_hidden_hand(table, seat)
    table.count = observation[_AT.count]
    table.drawing = observation[_AT.phase + 1]
    # What follows from the rest is worked out, so that an impossible observation does not come back the same.
    table.face_up &= ~table.hands[0]
    table.seats[0, _SEAT_AT.hand_size] = count_bits(table.hands[0])
    table.over = not has_bit(table.still_in, 0) or table.still_in == 1 or stock_size(table) == 0


@rule
def _own_hand(observation: np.ndarray) -> int:
    hand = 0
    for slot in range(HAND_LIMIT):
        rank = rank_in_slot(observation, slot)
        for suit in range(4):
            if 1 <= rank <= 13 and observation[_AT.hand_suit + 4 * slot + suit]:
                hand |= 1 << 4 * (rank - 1) + suit
                break
    return hand


@rule
def _deal_hidden_hand(table: Table, seat: int) -> None:
    known, drawn = table.seats[seat], table.drawn
    for _ in range(_TRIES_FOR_A_DROP):
        table.drawn, table.hands[seat] = drawn, 0
        for _ in range(min(known[_SEAT_AT.hand_size], stock_size(table))):
            table.hands[seat] |= 1 << top_card(table)
        if known[_SEAT_AT.still_in] or not legal_plays(table.hands[seat], known[_SEAT_AT.last_faced]):
            return


@rule
def take_back(table: Table) -> int:
    """Seats' rows tell their last turns. What a row said before that is lost, so it stays much as it is."""
    if table.drawing:
        return _take_back_play(table)
    seat = seat_after(table, table.turn, table.players - 1)
    while seat != 0 and not has_bit(table.still_in, seat):
        seat = seat_after(table, seat, table.players - 1)
    known = table.seats[seat]
    if seat == 0 or known[_SEAT_AT.last_size] == 0:
        return -1
    table.turn, table.drawing, cards = seat, True, min(widen(known[_SEAT_AT.last_drew]), count_bits(table.hands[seat]))
    for _ in range(cards):
        table.hands[seat] ^= 1 << _any_of(table, table.hands[seat])
    table.drawn -= cards
    known[_SEAT_AT.hand_size] -= cards
    known[_SEAT_AT.last_drew] = 0
    return FIRST_DRAW + cards


@rule
def _take_back_play(table: Table) -> int:
    """The row gives the ranks, and the suits are any that are face up and make the play legal."""
    known, kept, played, action = table.seats[table.turn], table.hands[table.turn], widen(0), widen(0)
    for _ in range(_TRIES_FOR_SUITS):
        played = subset = widen(0)
        for slot in range(min(widen(known[_SEAT_AT.last_size]), HAND_LIMIT - count_bits(kept))):
            choices = table.face_up & ~played & 0b1111 << 4 * (known[_SEAT_AT.last_ranks + slot] - 1)
            if choices:
                played |= 1 << _any_of(table, choices)
        cards = slots(kept | played)
        for slot in range(HAND_LIMIT):
            subset |= has_bit(played, cards[slot]) << slot
        action = max(0, subset - 1) + FIRST_PASS * known[_SEAT_AT.last_passed]
        if has_bit(legal_plays(kept | played, known[_SEAT_AT.last_faced]), action):
            break
    table.hands[table.turn], table.face_up = kept | played, table.face_up ^ played
    table.count, table.drawing = known[_SEAT_AT.last_faced], False
    known[_SEAT_AT.hand_size] += count_bits(played)
    known[_SEAT_AT.passes if known[_SEAT_AT.last_passed] else _SEAT_AT.raises] -= 1
    if known[_SEAT_AT.passes] + known[_SEAT_AT.raises] == 0:
        for position in range(_SEAT_AT.last_faced, _ROW):
            known[position] = 0
    return action


@rule
def _any_of(table: Table, cards: int) -> int:
    return nth_bit(cards, roll(table, count_bits(cards)))
