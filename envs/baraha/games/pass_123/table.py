"""What a 1-2-3 Pass table holds, and how it keeps each seat's memory. A card's rank is its number divided by 4."""

import numpy as np

from baraha.engine.bits import count_on
from baraha.engine.compiling import rule
from baraha.engine.layout import SATURATED, Field, Layout
from baraha.engine.table import Table, table_dtype

MAX_PLAYERS = 13
HAND_SIZE = 4
NOBODY = -1

FIRST_LOOK, FIRST_WATCH, HAND_DOWN = 0, 4, 8
NUM_ACTIONS = 9

# What a seat remembers. The table keeps these rows just as observations show them. Ages come first, and are 1 for the
# latest pass.
MEMORY = Layout(
    Field("unseen_age", (HAND_SIZE,), SATURATED, "Passes since each unseen slot's card arrived, from 1; 0 if seen"),
    Field("passed_age", (13,), SATURATED, "Passes since it last knowingly passed each rank, from 1; 0 for never"),
    Field("received_age", (13,), SATURATED, "The same since the latest arrival of each rank that it has seen"),
    Field("passed", (13,), SATURATED, "Cards of each rank that it knowingly passed"),
    Field("received", (13,), SATURATED, "Cards of each rank that arrived and that it has seen"),
    Field("looks", (), SATURATED, "Passes made looking at the cards"),
    Field(
        "echoes",
        (),
        SATURATED,
        "Those of `looks` that brought the rank it had knowingly passed one lap (players - 1 passes) earlier",
    ),
)
AGES = MEMORY.at.passed

TABLE = table_dtype(
    ("hands", "i1", (MAX_PLAYERS, HAND_SIZE)),  # by slot
    ("memory", "i1", (MAX_PLAYERS, MEMORY.size)),
    ("trails", "i8", (MAX_PLAYERS,)),  # each seat's passes, four bits each, latest lowest: rank + 1, or 0 if unseen
    ("passes", "i2"),
    ("completers", "i2"),  # the set of seats that have seen four of a kind
    ("watchers", "i2"),  # the set of seats that watched the table on the latest beat
    ("loser", "i1"),
    ("timed_seats", "i2"),  # the set of people's seats, whose measured times replace the drawn ones
    ("measured_times", "f4", (MAX_PLAYERS,)),
    ("attention", "?"),
    ("max_passes", "i2"),
    ("watching_median", "f4"),
    ("looking_median", "f4"),
    ("reaction_sigma", "f4"),
)

_AT = MEMORY.at


@rule
def is_seen(table: Table, seat: int, slot: int) -> bool:
    return table.memory[seat, _AT.unseen_age + slot] == 0


@rule
def passed_before(table: Table, seat: int, passes: int) -> int:
    """The rank + 1 that the seat passed that many passes before its latest; 0 if unseen or too early."""
    return (table.trails[seat] >> 4 * passes) & 15


@rule
def _add_one(memory: np.ndarray, position: int, amount: bool) -> None:
    memory[np.uint8(position)] += amount & (memory[np.uint8(position)] < SATURATED)


@rule
def grow_older(memory: np.ndarray) -> None:
    count_on(memory, AGES)


@rule
def note_passed(table: Table, seat: int, card: int, seen: bool) -> None:
    memory, rank = table.memory[seat], card >> 2
    table.trails[seat] = table.trails[seat] << 4 | seen * (rank + 1)
    _add_one(memory, _AT.passed + rank, seen)
    age = np.uint8(_AT.passed_age + rank)
    memory[age] = 1 if seen else memory[age]


@rule
def note_received(memory: np.ndarray, card: int, age: int, noticed: bool) -> None:
    """Remember a card that arrived `age` passes ago, if it is `noticed` now."""
    rank = card >> 2
    _add_one(memory, _AT.received + rank, noticed)
    latest = np.uint8(_AT.received_age + rank)
    memory[latest] = age if noticed else memory[latest]


@rule
def note_look(table: Table, seat: int, arriving: int) -> None:
    memory = table.memory[seat]
    _add_one(memory, _AT.looks, True)
    _add_one(memory, _AT.echoes, passed_before(table, seat, table.players - 1) == (arriving >> 2) + 1)
