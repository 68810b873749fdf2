"""What a 1234 table holds, and how it keeps what everyone knows of each seat."""

from baraha.engine.bits import clear, nth_bit
from baraha.engine.compiling import rule
from baraha.engine.layout import Field, Layout
from baraha.engine.table import Table, table_dtype
from baraha.games.thai_1234.lookup import VALUE, Slots
from baraha.games.thai_1234.plays import HAND_LIMIT, HIGHEST_COUNT, HIGHEST_RISE, MOST_DRAWN

MAX_PLAYERS = 5

# What everyone knows of a seat. The table keeps these rows just as observations show them.
SEAT = Layout(
    Field("seated", (), 1, "1 if the table has this seat"),
    Field("still_in", (), 1, "1 until the seat drops"),
    Field("to_move", (), 1, "1 if it is the seat's turn"),
    Field("hand_size", (), HAND_LIMIT, "Cards held, or set aside by a seat that dropped"),
    Field("raises", (), 52, "Raises made in this hand"),
    Field("passes", (), 52, "Pass plays made in this hand"),
    Field("last_faced", (), HIGHEST_COUNT, "The count when its latest turn began, a drop included; 0 before its first"),
    Field("last_rise", (), HIGHEST_RISE, "How far that turn raised the count; 0 for a pass play or a drop"),
    Field("last_passed", (), 1, "1 if that turn was a pass play"),
    Field("last_drew", (), MOST_DRAWN, "Cards drawn in that turn; 0 until the seat has drawn"),
    Field("last_ranks", (HAND_LIMIT,), 13, "The ranks played in that turn, ascending, then zeros"),
    Field("last_size", (), HAND_LIMIT, "Cards played in that turn"),
)

TABLE = table_dtype(
    ("hands", "i8", (MAX_PLAYERS,)),  # sets of cards
    ("face_up", "i8"),  # the set of cards turned up or played
    ("seats", "i1", (MAX_PLAYERS, SEAT.size)),
    ("count", "i1"),
    ("drawing", "?"),  # the seat to move has played, and has yet to draw
    ("still_in", "i1"),  # a set of seats
    ("winners", "i1"),  # a set of seats
    ("cards", "i8"),  # the set of cards in the deck
    ("hand_limit", "i1"),
)

_AT = SEAT.at


@rule
def real_card(table: Table, number: int) -> int:
    """The engine numbers the cards in play from 0, and a short deck's cards keep their own numbers."""
    return number if table.deck_size == 52 else nth_bit(table.cards, number)


@rule
def note_deal(table: Table, seat: int) -> None:
    known = table.seats[seat]
    clear(known)
    known[_AT.seated] = known[_AT.still_in] = 1
    known[_AT.hand_size] = table.hand_limit


@rule
def _note_turn(table: Table) -> None:
    """Forget the previous turn of the seat to move."""
    known = table.seats[table.turn]
    for position in range(_AT.last_faced, len(known)):
        known[position] = 0
    known[_AT.last_faced] = table.count


@rule
def note_play(table: Table, cards: Slots, subset: int, new_count: int, is_pass_play: bool) -> None:
    _note_turn(table)
    known, size = table.seats[table.turn], 0
    for slot in range(HAND_LIMIT):
        used = (subset >> slot) & 1
        known[_AT.last_ranks + size] = used * VALUE[cards[slot]]
        size += used
    known[_AT.hand_size] -= size
    known[_AT.last_size] = size
    known[_AT.last_rise] = new_count - table.count
    known[_AT.last_passed] = is_pass_play
    known[_AT.passes if is_pass_play else _AT.raises] += 1


@rule
def note_draw(table: Table, cards: int) -> None:
    table.seats[table.turn, _AT.hand_size] += cards
    table.seats[table.turn, _AT.last_drew] = cards


@rule
def note_drop(table: Table) -> None:
    _note_turn(table)
    table.seats[table.turn, _AT.still_in] = 0
