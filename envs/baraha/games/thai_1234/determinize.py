"""A 1234 table that fits one observation, for search: the cards that the seat cannot see are dealt at random."""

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
def determinize(table: Table, observer: int, observation: np.ndarray) -> None:
    """Fill a blank table so that the observer is to move with this observation."""
    own_hand = _own_hand(observation) & table.cards
    table.hands[observer] = own_hand
    table.face_up = table.still_in = table.winners = 0

    # Put every card that the observer cannot see in the stock. The other hands are then drawn from it.
    table.drawn = table.deck_size
    for number in range(table.deck_size):
        card = real_card(table, number)
        table.face_up |= observation[_AT.face_up + card] << card
        if not has_bit(table.face_up | own_hand, card):
            table.drawn -= 1
            table.deck[table.drawn] = number

    for places in range(table.players):  # The observation's rows begin with the observer's.
        seat = seat_after(table, observer, places)
        for position in range(_ROW):
            table.seats[seat, position] = observation[_AT.seats + _ROW * places + position]
        table.seats[seat, _SEAT_AT.seated] = 1
        table.still_in |= table.seats[seat, _SEAT_AT.still_in] << seat
        if seat != observer:
            _deal_hidden_hand(table, seat)
    table.count = observation[_AT.count]
    table.drawing = observation[_AT.phase + 1]

    # Work these out rather than copy them. An impossible observation then comes back changed, and can be refused.
    table.face_up &= ~own_hand
    table.seats[observer, _SEAT_AT.hand_size] = count_bits(own_hand)
    table.over = not has_bit(table.still_in, observer) or table.still_in == 1 << observer or stock_size(table) == 0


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
    """Draw the seat's cards from the stock. For a seat that dropped, look for cards that had no play."""
    known = table.seats[seat]
    drawn_before = table.drawn
    for _ in range(_TRIES_FOR_A_DROP):
        table.drawn = drawn_before
        table.hands[seat] = 0
        for _ in range(min(known[_SEAT_AT.hand_size], stock_size(table))):
            table.hands[seat] |= 1 << top_card(table)
        if known[_SEAT_AT.still_in] or not legal_plays(table.hands[seat], known[_SEAT_AT.last_faced]):
            return


@rule
def take_back(table: Table) -> int:
    """Undo the latest play or draw and return its action, or -1 on reaching seat 0's last turn or the deal.

    A seat's row tells only its last turn. What the row said before that is lost, so it stays much as it is.
    """
    if table.drawing:
        return _take_back_play(table)
    seat = seat_after(table, table.turn, table.players - 1)
    while seat != 0 and not has_bit(table.still_in, seat):
        seat = seat_after(table, seat, table.players - 1)
    known = table.seats[seat]
    if seat == 0 or known[_SEAT_AT.last_size] == 0:
        return -1

    num_drawn = min(widen(known[_SEAT_AT.last_drew]), count_bits(table.hands[seat]))
    for _ in range(num_drawn):
        table.hands[seat] ^= 1 << _random_card(table, table.hands[seat])
    table.drawn -= num_drawn
    table.turn = seat
    table.drawing = True
    known[_SEAT_AT.hand_size] -= num_drawn
    known[_SEAT_AT.last_drew] = 0
    return FIRST_DRAW + num_drawn


@rule
def _take_back_play(table: Table) -> int:
    """The seat's row gives the ranks that it played. The suits are any that are face up and make the play legal."""
    known = table.seats[table.turn]
    kept = table.hands[table.turn]
    played = action = widen(0)
    for _ in range(_TRIES_FOR_SUITS):
        played = subset = widen(0)
        for slot in range(min(widen(known[_SEAT_AT.last_size]), HAND_LIMIT - count_bits(kept))):
            cards_of_rank = 0b1111 << 4 * (known[_SEAT_AT.last_ranks + slot] - 1)
            choices = table.face_up & ~played & cards_of_rank
            if choices:
                played |= 1 << _random_card(table, choices)
        cards = slots(kept | played)
        for slot in range(HAND_LIMIT):
            subset |= has_bit(played, cards[slot]) << slot
        action = max(0, subset - 1) + FIRST_PASS * known[_SEAT_AT.last_passed]
        if has_bit(legal_plays(kept | played, known[_SEAT_AT.last_faced]), action):
            break

    table.hands[table.turn] = kept | played
    table.face_up ^= played
    table.count = known[_SEAT_AT.last_faced]
    table.drawing = False
    known[_SEAT_AT.hand_size] += count_bits(played)
    known[_SEAT_AT.passes if known[_SEAT_AT.last_passed] else _SEAT_AT.raises] -= 1
    if known[_SEAT_AT.passes] + known[_SEAT_AT.raises] == 0:  # That was its first turn.
        for position in range(_SEAT_AT.last_faced, _ROW):
            known[position] = 0
    return action


@rule
def _random_card(table: Table, cards: int) -> int:
    return nth_bit(cards, roll(table, count_bits(cards)))
