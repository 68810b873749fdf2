"""What a 1234 seat sees, and the full-information state."""

import numpy as np

from baraha.engine.bits import write_bits, write_bytes
from baraha.engine.compiling import rule
from baraha.engine.layout import Field, Layout, Rows
from baraha.engine.table import Table, seat_after, stock_size
from baraha.games.thai_1234.lookup import NO_CARD, slots
from baraha.games.thai_1234.plays import HAND_LIMIT, HIGHEST_COUNT
from baraha.games.thai_1234.table import MAX_PLAYERS, SEAT

# Row k of `seats` is the seat that is k places after the observer, so row 0 is its own. Rows past the table are zeros.
_PUBLIC = (
    Rows("seats", MAX_PLAYERS, SEAT),
    Field("face_up", (52,), 1, "1 for each card turned up or played, by card number"),
    Field("count", (), HIGHEST_COUNT, "The count"),
    Field("stock", (), 41, "Cards left in the stock"),
    Field("phase", (3,), 1, "One of: the seat to move must play or drop; it must draw; the hand is over"),
)
OBSERVATION = Layout(
    *_PUBLIC,
    Field("hand_rank", (HAND_LIMIT, 13), 1, "The rank in each slot, one-hot from ace to king; zeros for an empty slot"),
    Field("hand_suit", (HAND_LIMIT, 4), 1, "The suit in each slot, one-hot: clubs, diamonds, hearts, spades"),
)
# The state is told from seat 0, so its rows are seat numbers.
STATE = Layout(
    *_PUBLIC,
    Field("hands", (MAX_PLAYERS, 52), 1, "1 for each card that a seat holds or set aside, by card number"),
)

_AT, _HANDS_AT, _TO_MOVE, _ROW = OBSERVATION.at, STATE.at.hands, SEAT.at.to_move, SEAT.size
_RANK_ONE_HOT = np.array([[card >> 2 == rank for rank in range(13)] for card in range(64)], np.int8)
_SUIT_ONE_HOT = np.array([[card & 3 == suit and card < NO_CARD for suit in range(4)] for card in range(64)], np.int8)


@rule
def _write_public(table: Table, observer: int, out: np.ndarray) -> None:
    to_move = -1 if table.over else table.turn
    for places in range(MAX_PLAYERS):
        if places < table.players:
            seat = seat_after(table, observer, places)
            write_bytes(out, _AT.seats + _ROW * places, table.seats[np.uint8(seat)])
            out[_AT.seats + _ROW * places + _TO_MOVE] = seat == to_move
    write_bits(out, _AT.face_up, table.face_up, 52)
    out[_AT.count] = table.count
    out[_AT.stock] = stock_size(table)
    out[_AT.phase + (2 if table.over else int(table.drawing))] = 1


@rule
def observe(table: Table, seat: int, out: np.ndarray) -> None:
    _write_public(table, seat, out)
    cards = slots(table.hands[seat])
    for slot in range(HAND_LIMIT):
        write_bytes(out, _AT.hand_rank + 13 * slot, _RANK_ONE_HOT[cards[slot]])
        write_bytes(out, _AT.hand_suit + 4 * slot, _SUIT_ONE_HOT[cards[slot]])


@rule
def reveal(table: Table, out: np.ndarray) -> None:
    _write_public(table, 0, out)
    for seat in range(table.players):
        write_bits(out, _HANDS_AT + 52 * seat, table.hands[seat], 52)


@rule
def rank_in_slot(observation: np.ndarray, slot: int) -> int:
    """1 to 13, or 0 for an empty slot."""
    rank = 0
    for index in range(13):
        rank += (index + 1) * observation[_AT.hand_rank + 13 * slot + index]
    return rank


def hand_of(observation: np.ndarray) -> list[int]:
    """The observer's cards, by slot."""
    ranks = observation[OBSERVATION.positions["hand_rank"]].nonzero()[1]
    suits = observation[OBSERVATION.positions["hand_suit"]].nonzero()[1]
    return (4 * ranks + suits).tolist()
