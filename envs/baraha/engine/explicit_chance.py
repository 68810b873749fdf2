"""Tables whose chance is explicit: the engine lists each chance event's outcomes, and can force one.

The game's own rules are compiled a second time, with `roll` and `draw_card` reading a script in place of the random
stream. Past the script's end they take the first outcome and note how many there were. A state here is a table as an
array of words, in which two tables that the rules cannot tell apart are equal.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from baraha.engine import kernels
from baraha.engine.bits import count_bits, has_bit, lowest_bit, nth_bit
from baraha.engine.chance import STRIDE, scramble
from baraha.engine.compiling import rule
from baraha.engine.history import as_table
from baraha.engine.kernels import SIMULTANEOUS, deal_cards, move
from baraha.engine.setup import Setup
from baraha.engine.table import MAX_SEATS, Table, draw_card, roll, widen
from baraha.engine.tables import Tables
from baraha.errors import BarahaError

DEAL = -1  # in place of an action
_MOST_EVENTS = 64  # in one move
_STATE_FIELDS = [("undrawn", "i8"), ("answered", "i8"), ("chosen", "i1", (MAX_SEATS + 1,))]
_SCRIPT_FIELDS = [
    ("script", "i8", (_MOST_EVENTS,)),  # the index of each event's outcome
    ("limits", "i8", (_MOST_EVENTS,)),  # how many it had
    ("given", "i8"),
    ("asked", "i8"),
    ("next_cards", "i8"),  # if the first event past the script is a draw, the set of cards that it may give
]


@rule
def _scripted_roll(table: Table, limit: int) -> int:
    event = table.asked
    if event == _MOST_EVENTS:
        raise ValueError("a move has too many chance events for them to be listed")
    table.asked += 1
    table.limits[event] = limit
    if event >= table.given:
        table.script[event] = 0
    return table.script[event]


@rule
def _scripted_draw(table: Table) -> int:
    if table.asked == table.given:
        table.next_cards = table.undrawn
    card = nth_bit(table.undrawn, _scripted_roll(table, count_bits(table.undrawn)))
    table.undrawn ^= 1 << card
    table.drawn += 1
    return card


@rule
def _mover(table: Table) -> int:
    """Where all seats act at once, they choose here in seat order."""
    return lowest_bit(~table.answered) if SIMULTANEOUS else widen(table.turn)


@rule
def _apply(table: Table, action: int, actions: Array) -> None:
    table.asked = table.next_cards = 0
    if action == DEAL:
        deal_cards(table)
        return
    seats = table.players if SIMULTANEOUS else 1
    table.chosen[_mover(table) if SIMULTANEOUS else 0] = action
    table.answered |= 1 << _mover(table)
    if count_bits(table.answered) == seats:
        for place in range(seats):
            actions[place], table.chosen[place] = table.chosen[place], 0
        table.answered = 0
        move(table, actions, False)


@rule
def _is_same(state: Array, words: Array) -> bool:
    word = 0
    while word < len(state) and state[word] == words[word]:
        word += 1
    return word == len(state)


def _apply_once(scratch: Array, action: int, actions: Array) -> None:
    _apply(scratch[0], action, actions)


def _expand(
    states: Array, rows: Array, actions: Array, scratch: Array, words: Array, chosen: Array, found: Any, out: Any
) -> int:
    """Follow every outcome of each state's action. `words` is the scratch table's memory.

    Distinct children go to `found`, and a transition to each of them to `out`. Returns how many transitions there
    are, or -1 if either ran out of room.
    """
    children, slots, last_transition, count = found
    source, child, chance = out
    table, size, made = scratch[0], states.shape[1], 0
    for index in range(len(rows)):
        table.given, first = 0, made
        while True:
            for word in range(size):
                words[word] = states[rows[index], word]
            _apply(table, actions[index], chosen)
            probability, key = 1.0, np.uint64(0)
            for event in range(table.asked):
                probability /= table.limits[event]
            for word in range(size):
                key = scramble(key + words[word] + STRIDE)

            slot = np.int64(key >> np.uint64(1)) % len(slots)
            while slots[slot] >= 0 and not _is_same(children[slots[slot]], words):
                slot = (slot + 1) % len(slots)
            if made == len(source) or count[0] == len(children):
                return -1
            if slots[slot] < 0:
                slots[slot], last_transition[count[0]] = count[0], -1
                for word in range(size):
                    children[count[0], word] = words[word]
                count[0] += 1
            if last_transition[slots[slot]] < first:
                last_transition[slots[slot]], source[made], child[made], chance[made] = made, index, slots[slot], 0
                made += 1
            chance[last_transition[slots[slot]]] += probability

            # Count on to the next script, as an odometer does.
            event = table.asked - 1
            while event >= 0 and table.script[event] + 1 >= table.limits[event]:
                event -= 1
            if event < 0:
                break
            table.script[event] += 1
            table.given = event + 1
    return made


class Transitions(NamedTuple):
    """Each of these leads from one of the given actions to one of the distinct `children`, in the actions' order."""

    source: Array  # int64 [E], an index of the actions
    child: Array  # int64 [E]
    chance: Array  # float64 [E]
    children: Array  # states


class Forced(NamedTuple):
    """Where an action and some outcomes lead."""

    state: Array  # meaningless while `outcomes` is not empty
    outcomes: Sequence[int]  # those of the next chance event, all equally likely: cards, or else numbers from 0
    ways: float  # how many orders of outcomes there are along this path


class ExplicitChance:
    """One setup's tables as states. Seat `players - 1` deals."""

    def __init__(self, setup: Setup) -> None:
        self.setup, base = setup, setup.game.table
        self._dtype = np.dtype([("table", base), *_STATE_FIELDS], align=True)
        whole = np.dtype([("table", base), *_STATE_FIELDS, *_SCRIPT_FIELDS], align=True)
        fields: Any = {**dict(base.fields or {}), **{name: whole.fields[name] for name in whole.names[1:]}}  # type: ignore[index]
        placed: Any = {name: field[:2] for name, field in fields.items()}
        self._scratch_dtype = np.dtype(placed, align=True)
        self._kernels = kernels.kernels_for(setup.game, {roll: _scripted_roll, draw_card: _scripted_draw})
        root = np.zeros(1, self._dtype)
        setup.lay_out(root["table"])
        root["table"]["dealer"], root["undrawn"] = setup.players - 1, (1 << len(setup.faces)) - 1
        self.root = root.view(np.uint64).reshape(1, -1)  # before the deal

    def force(self, state: Array, action: int, outcomes: Sequence[int] = ()) -> Forced:
        """Play an action with the first of its chance events going as `outcomes`, which are indices, say."""
        scratch, words, chosen = self._scratch()
        words[: len(state)], table = state, as_table(scratch)
        table.script[: len(outcomes)], table.given = outcomes, len(outcomes)
        self._kernels.compiled(_apply_once)(scratch, action, chosen)
        cards = [
            self.setup.faces[card] for card in range(len(self.setup.faces)) if has_bit(int(table.next_cards), card)
        ]
        following = () if table.asked == table.given else cards or range(table.limits[table.given])
        return Forced(words[: len(state)].copy(), following, float(table.limits[: table.asked].prod(dtype=float)))

    def expand(self, states: Array, rows: Array, actions: Array) -> Transitions:
        """Every state that can follow `actions[i]` in `states[rows[i]]`."""
        room = 1024 + 2 * len(rows)
        while True:
            children, count = np.empty((room, states.shape[1]), np.uint64), np.zeros(1, np.int64)
            found = (children, np.full(2 * room + 1, -1), np.empty(room, np.int64), count)
            out = (np.empty(4 * room, np.int64), np.empty(4 * room, np.int64), np.empty(4 * room))
            if (made := self._kernels.compiled(_expand)(states, rows, actions, *self._scratch(), found, out)) >= 0:
                break
            room *= 4
        children = children[: count[0]].copy()
        if self.records(children)["stream"].any():
            raise BarahaError(f"the chance of {self.setup.game.name} cannot be listed: mark all its functions as rules")
        return Transitions._make([*(each[:made].copy() for each in out), children])

    def records(self, states: Array) -> Array:
        return states.view(self._dtype)[:, 0]["table"]

    def tables(self, states: Array) -> Tables:
        """Copies, to look at."""
        return Tables.of_records(self.setup, states.view(np.uint8)[:, : self.setup.game.table.itemsize].copy())

    def movers(self, states: Array) -> Array:
        """The one seat that chooses next in each, or -1 at the end."""
        whole, table = states.view(self._dtype)[:, 0], self.records(states)
        seats = np.log2(whole["answered"] + 1) if self.setup.game.simultaneous else table["turn"]
        return np.where(table["over"], -1, seats).astype(np.int64)

    def move_made(self, state: Array, action: int) -> list[int] | None:
        """The actions of the move that this choice completes, if it is the last of its move."""
        whole, seats = state.view(self._dtype)[0], self.setup.seats_at_once
        return (
            [*whole["chosen"][: seats - 1].tolist(), action]
            if int(whole["answered"]).bit_count() == seats - 1
            else None
        )

    def _scratch(self) -> tuple[Array, Array, Array]:
        scratch = np.zeros(1, self._scratch_dtype)
        return scratch, scratch.view(np.uint64), np.zeros(self.setup.seats_at_once, np.int64)
