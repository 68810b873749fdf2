"""How a seat's memory changes as cards come and go."""

import numpy as np

from baraha.engine.bits import count_on
from baraha.engine.compiling import rule
from baraha.engine.layout import SATURATED
from baraha.engine.table import Table
from baraha.games.pass_123.table import AGES, MEMORY

AT = MEMORY.at


@rule
def is_seen(table: Table, seat: int, slot: int) -> bool:
    return table.memory[seat, AT.unseen_age + slot] == 0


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
    _add_one(memory, AT.passed + rank, seen)
    age = np.uint8(AT.passed_age + rank)
    memory[age] = 1 if seen else memory[age]


@rule
def note_received(memory: np.ndarray, card: int, age: int, noticed: bool) -> None:
    """Remember a card that arrived `age` passes ago, if it is `noticed` now."""
    rank = card >> 2
    _add_one(memory, AT.received + rank, noticed)
    latest = np.uint8(AT.received_age + rank)
    memory[latest] = age if noticed else memory[latest]


@rule
def note_look(table: Table, seat: int, arriving: int) -> None:
    memory = table.memory[seat]
    _add_one(memory, AT.looks, True)
    _add_one(memory, AT.echoes, passed_before(table, seat, table.players - 1) == (arriving >> 2) + 1)
