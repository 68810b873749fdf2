"""What a 1234 table holds."""

from baraha.engine.layout import Field, Layout
from baraha.engine.table import table_dtype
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
)
