"""The stepping core. Environments, batches, the arena, training, search and play all move their tables through it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from baraha.engine import kernels
from baraha.engine.chance import STRIDE, scramble
from baraha.engine.game import Event
from baraha.engine.history import History, Timing, as_table
from baraha.engine.setup import Setup, agent_name
from baraha.engine.table import ANY_DEALER
from baraha.engine.threads import Crew
from baraha.errors import BarahaError, IllegalActionError

NO_ACTION = -1
# A smaller part is done sooner than it is handed to another thread.
_FEWEST_TABLES_A_THREAD = 64
_FIRST_ROOM = 64  # for the moves of a recorded hand


class Decisions(NamedTuple):
    """B seats that must each choose an action."""

    row: np.ndarray  # int64 [B], the table
    seat: np.ndarray  # int64 [B]
    observation: np.ndarray  # int8 [B, D]
    mask: np.ndarray  # int8 [B, A]
    noise: np.ndarray  # uint64 [B], random bits for the choice

    def only(self, index: Any) -> "Decisions":
        return Decisions(*(column[index] for column in self))


class Step(NamedTuple):
    """What T tables show after a step. K seats act at once: one in a game of turns, otherwise all."""

    observation: np.ndarray  # int8 [T, K, D]
    action_mask: np.ndarray  # int8 [T, K, A]
    seat: np.ndarray  # int64 [T, K]
    reward: np.ndarray  # float32 [T, num_players], for the hand that just ended
    done: np.ndarray  # bool [T]; such a table is already dealt again
    final_observation: np.ndarray | None  # int8 [T, num_players, D] if asked for; zeros where not done


class Tables:
    """`counts[i]` tables of `setups[i]`, all of one game.

    They move in one of two ways. With `ask` and `answer` each seat chooses in its own time, and a finished table stays
    so until it is dealt again. With `step` all move at once, on `threads` threads, and are dealt again as they finish.
    `recorded` tables keep their moves, and so have a history.
    """

    def __init__(self, setups: Sequence[Setup], counts: Sequence[int], *, recorded: bool = False, threads: int = 1):
        self.game = setups[0].game
        self._setup = setups[0]
        self._setups = {setup.players: setup for setup in setups}
        self.records = np.zeros(sum(counts), self.game.table)
        for setup, count, end in zip(setups, counts, np.cumsum(counts), strict=True):
            setup.lay_out(self.records[end - count : end])
        self.max_players = max(self._setups)
        self.rows = np.arange(len(self.records))
        self._at_once = self.max_players if self.game.simultaneous else 1
        self._turns = np.zeros((len(self), len(kernels.TURN_COLUMNS)), np.int64)
        self._moves = np.zeros((len(self), _FIRST_ROOM if recorded else 1, self._at_once), np.int64)
        self._dealt = self.records.copy() if recorded else None
        self._histories: dict[int, History] = {}
        self._faces: dict[int, Sequence[int]] = {}  # of tables that were given a deck
        self._timings: dict[int, Timing] = {}
        self._threads = max(1, min(threads, len(self) // _FEWEST_TABLES_A_THREAD))
        self._crew: Crew | None = None

    @classmethod
    def of_records(cls, setup: Setup, records: np.ndarray) -> Self:
        """Tables that hold these records, or these rows of their bytes, with no move begun."""
        tables = cls([setup], [0])
        tables.records, tables.rows = records.view(setup.game.table).reshape(-1), np.arange(len(records))
        tables._turns, tables._moves = (
            np.zeros((len(records), *each.shape[1:]), np.int64) for each in (tables._turns, tables._moves)
        )
        return tables

    def __len__(self) -> int:
        return len(self.records)

    @property
    def keys(self) -> np.ndarray:
        """uint64 [T]. A key decides a deal, and `next_keys` those after it."""
        return self.records["key"]

    @property
    def next_keys(self) -> np.ndarray:
        return self.records["key"] + STRIDE

    @property
    def sizes(self) -> np.ndarray:
        return self.records["players"].astype(np.int64)

    @property
    def over(self) -> np.ndarray:
        return self.records["over"]

    @property
    def movers(self) -> np.ndarray:
        """In a game of turns, the seat to move."""
        return self.records["turn"].astype(np.int64)

    @property
    def moves_made(self) -> np.ndarray:
        return self._turns[:, kernels.MADE]

    def setup_at(self, row: int) -> Setup:
        return self._setups[int(self.records["players"][row])]

    def faces_at(self, row: int) -> Sequence[int]:
        """The real card behind each of the table's card numbers."""
        return self._faces.get(row) or self.setup_at(row).faces

    # Dealing

    def deal(self, keys: Any, rows: np.ndarray | None = None, dealers: Any = ANY_DEALER, decks: Any = None) -> None:
        """Deal the hands that `keys` name, at the given tables or at all.

        `dealers` and `decks` fix the deals, with one for all or one a table. A deck is what `Setup.read_deck` gives.
        """
        rows = self.rows if rows is None else rows
        self.records["key"][rows] = keys
        for kept in (self._histories, self._faces, self._timings):
            for row in rows.tolist() if kept else ():
                kept.pop(row, None)
        if decks is not None:
            order = np.argsort(decks, axis=-1).argsort(axis=-1)
            self.records["deck"][rows, : order.shape[-1]] = order
            ascending = np.broadcast_to(np.sort(decks), (len(rows), order.shape[-1]))
            other = (ascending != self.setup_at(rows[0]).faces).any(axis=1)
            self._faces.update(zip(rows[other].tolist(), map(tuple, ascending[other].tolist()), strict=True))
        (each_dealer := np.empty(len(rows), np.int64))[:] = dealers
        dealt = self.records[:0] if self._dealt is None else self._dealt
        self._setup.kernels.deal(self.records, self._turns, rows, each_dealer, decks is not None, dealt)

    def determinize(self, keys: np.ndarray, observations: np.ndarray, sources: np.ndarray) -> None:
        """Fill each table at random, so that seat 0 is to move with the observation `sources[row]`."""
        self.records["key"] = keys
        self._setup.kernels.deal_to_fit(self.records, self._turns, observations, sources)

    def take_back(self) -> np.ndarray:
        """Undo a move at each determinized table. Returns its action, or NO_ACTION where none is left."""
        self._setup.kernels.take_back_each(self.records, actions := np.empty(len(self), np.int64))
        return actions

    def reshuffle(self, keys: np.ndarray) -> None:
        """Give the cards that are yet to be drawn, and the bots' chance, a new order for each key."""
        self.records["stream"], self._turns[:, kernels.STREAM] = keys, scramble(keys).view(np.int64)

    def vary_chance(self, numbers: Any) -> None:
        """Give the bots other random bits for each number, where tables have the same deal."""
        streams = self._turns[:, kernels.STREAM].view(np.uint64)
        streams[:] = scramble(streams + STRIDE * np.asarray(numbers, np.uint64))

    def rewind(self, row: int) -> None:
        """Take a recorded hand back to its deal."""
        assert self._dealt is not None
        self.records[row] = self._dealt[row]
        self._turns[row, [kernels.ANSWERED, kernels.DOUBTED, kernels.MADE]] = 0
        self._histories.pop(row, None)
        self._timings.pop(row, None)

    def take(self, rows: np.ndarray) -> Self:
        """Copies of these tables, in this order and as often as they are named. They are not recorded."""
        taken = type(self)([self._setup], [0])
        taken._setups, taken.max_players, taken._at_once = self._setups, self.max_players, self._at_once
        taken.records = _as_bytes(self.records)[rows].view(self.game.table)[:, 0]
        taken.rows, taken._turns = np.arange(len(rows)), self._turns[rows]
        pending = np.minimum(self.moves_made[rows], self._moves.shape[1] - 1)
        taken._moves = self._moves[rows, pending][:, None].copy()
        return taken

    # Seat by seat

    def ask(self, holders: np.ndarray, bot: int, rows: range | None = None) -> Decisions:
        """The decisions that wait on one bot, which holds the seats where `holders[row, seat] == bot`."""
        rows = range(len(self)) if rows is None else rows
        found = np.empty((3, len(rows) * self._at_once), np.int64)
        count = self._setup.kernels.list_waiting(self.records, self._turns, holders, bot, rows.start, rows.stop, found)
        row, seat, noise = found[0, :count], found[1, :count], found[2, :count].view(np.uint64)
        return Decisions(row, seat, *self.look(row, seat), noise)

    def look(self, rows: np.ndarray, seats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observations [B, D] and masks [B, A] of the given seats, whether or not they are to move."""
        observation = np.empty((len(rows), self.game.observation.size), np.int8)
        mask = np.empty((len(rows), self.game.num_actions), np.int8)
        self._setup.kernels.look(self.records, rows, seats, observation, mask)
        return observation, mask

    def answer(self, rows: np.ndarray, seats: np.ndarray, actions: np.ndarray, forgiving: bool = False) -> int | None:
        """Give these seats' int64 actions. A table moves once all its movers have chosen.

        If `forgiving`, an illegal action then forfeits the hand. If not, its index is returned and no table moves.
        """
        self._make_room()
        fault = self._setup.kernels.answer(self.records, self._turns, self._moves, rows, seats, actions, forgiving)
        return None if fault == kernels.NO_FAULT else fault

    def play_compiled(self, holders: np.ndarray, ways: np.ndarray, rows: range) -> None:
        """Make the baselines' decisions, and the forced ones of bots that need not see them."""
        game, play = self.game, self._setup.kernels.play_compiled
        size, actions = game.observation.size, game.num_actions
        job = (holders, ways, rows.start, rows.stop)
        scratch = (np.empty(size, np.int8), np.empty(actions, np.int8), np.empty(actions, np.float32))
        while not play(self.records, self._turns, self._moves, *job, *scratch):
            self._make_room()

    def forfeit(self, rows: Any, offenders: Any) -> None:
        """End hands at once. `offenders` are sets of seats."""
        self.records["offenders"][rows] = offenders
        self.records["over"][rows] = True

    def set_time(self, row: int, timing: Timing) -> None:
        """Give a seat its measured time in the race that the next move runs."""
        if self.game.set_time is None or timing.seat >= self.setup_at(row).players:
            raise BarahaError(f"seat {timing.seat} of this game has no time to measure")
        self.game.set_time(as_table(self.records, row), *timing)
        self._timings[row] = timing

    def _make_room(self) -> None:
        if self._dealt is not None and self.moves_made.max() >= self._moves.shape[1]:
            self._moves = np.concatenate([self._moves, np.zeros_like(self._moves)], axis=1)

    # All at once

    def new_step(self, final_observation: bool, tables: int | None = None) -> Step:
        """Empty arrays for `step` to fill."""
        tables = len(self) if tables is None else tables
        movers, seats, size = (tables, self._at_once), (tables, self.max_players), self.game.observation.size
        return Step(
            np.empty((*movers, size), np.int8),
            np.empty((*movers, self.game.num_actions), np.int8),
            np.empty(movers, np.int64),
            np.empty(seats, np.float32),
            np.empty(tables, np.bool_),
            np.empty((*seats, size), np.int8) if final_observation else None,
        )

    def step(self, task: int, actions: np.ndarray, out: Step | None = None, stream: int = 0, position: int = 0) -> int:
        """Do a task of `kernels.step` with `actions` [T, K]. The first after a deal must be SHOW."""
        if self._crew is None:
            self._crew, self._no_step = Crew(self._threads), self.new_step(True, 0)
            self._legal = np.zeros((len(self), self._at_once, 2), np.int64)
        observation, mask, seat, reward, done, final = out or self._no_step
        final = self._no_step.final_observation if final is None else final
        job = (task, stream, position, self.records, self._legal, actions, observation, mask, seat, reward, done, final)
        return self._crew.run(self._setup.kernels.step, job)

    # Reading

    def rewards(self, dtype: type = np.float32) -> np.ndarray:
        """[T, max_players]: zeros where the hand goes on or the seat is empty."""
        rewards: np.ndarray = np.zeros((len(self), self.max_players), dtype)
        self._setup.kernels.pay(self.records, rewards)
        return rewards

    def states(self, rows: np.ndarray | None = None) -> np.ndarray:
        """The full-information views, as int8 [B, S]."""
        rows = self.rows if rows is None else rows
        states = np.empty((len(rows), self.game.state.size), np.int8)
        self._setup.kernels.write_states(self.records, rows, states)
        return states

    def waiting_at(self, row: int) -> int:
        """The set of seats that have yet to choose."""
        if self.records["over"][row]:
            return 0
        if self.game.simultaneous:
            return (1 << int(self.records["players"][row])) - 1 - int(self._turns[row, kernels.ANSWERED])
        return 1 << int(self.records["turn"][row])

    def dealer_at(self, row: int) -> int:
        return int(self.records["dealer"][row])

    def offenders_at(self, row: int) -> list[int]:
        forfeited = int(self.records["offenders"][row])
        return [seat for seat in range(forfeited.bit_length()) if forfeited >> seat & 1]

    def illegal_action(self, row: int, seat: int, action: int, who: str | None = None) -> BarahaError:
        """The error that says why an action is refused."""
        if not 0 <= action < self.game.num_actions:
            where = f" ({who})" if who else ""
            return BarahaError(f"an action must be from 0 to {self.game.num_actions - 1}, not {action}{where}")
        (observation,), (mask,) = self.look(np.array([row]), np.array([seat]))

        def in_words(action: int) -> str:
            return f"{action} ({self.game.words.action(action, observation, self.faces_at(row))})"

        legal = ", ".join(map(in_words, np.flatnonzero(mask).tolist()))
        who = who or agent_name(seat)
        return IllegalActionError(f"action {in_words(action)} is illegal for {who}; the legal actions are {legal}")

    def text(self, row: int) -> str:
        """The table in words, with every card shown."""
        forfeits = [f"{agent_name(seat)} forfeits" for seat in self.offenders_at(row)]
        return "\n".join([self.game.words.table(as_table(self.records, row), self.faces_at(row)), *forfeits])

    def picture(self, row: int) -> np.ndarray | None:
        draw = self.game.picture
        return None if draw is None else draw(as_table(self.records, row), self.faces_at(row))

    # Recorded hands

    def moves_at(self, row: int, first: int = 0) -> list[tuple[int, ...]]:
        """For each move, the actions of the seats that made it."""
        at_once = self.setup_at(row).seats_at_once
        return list(map(tuple, self._moves[row, first : self._turns[row, kernels.MADE], :at_once].tolist()))

    def timing_at(self, row: int) -> Timing | None:
        return self._timings.get(row)

    def deck_at(self, row: int) -> list[int]:
        """Every card, in the order in which the hand deals and draws them."""
        assert self._dealt is not None
        records, faces = self._dealt[row : row + 1].copy(), self.faces_at(row)
        self._setup.kernels.finish_shuffle(records)
        return [faces[card] for card in records["deck"][0, : len(faces)]]

    def events(self, row: int, seat: int | None = None) -> list[Event]:
        """What the seat knows to have happened, or with no seat all that has."""
        assert self._dealt is not None
        if row not in self._histories:
            self._histories[row] = History(self.setup_at(row), self._dealt[row : row + 1], self.faces_at(row))
        history = self._histories[row]
        for left, actions in reversed(list(enumerate(reversed(self.moves_at(row, history.moves_told))))):
            history.tell(actions, None if left else self._timings.get(row))
        forfeits = [
            Event("forfeit", offender, f"{agent_name(offender)} forfeits the hand with an illegal action")
            for offender in self.offenders_at(row)
        ]
        return (history.events if seat is None else history.known_to[seat]) + forfeits

    # Saving hands in play

    def fields(self) -> dict[str, np.ndarray]:
        """The records field by field, as bytes, so that they still load when a table gains a field."""
        return {name: _as_bytes(self.records[name].copy()) for name in self.game.table.names or ()}

    def load_fields(self, fields: Mapping[str, np.ndarray]) -> None:
        """Take up the hands that `fields` gave. A field that they lack keeps the value that the setup gives it."""
        for name, stored in fields.items():
            field = self.records[name]
            field[...] = np.ascontiguousarray(stored).view(field.dtype).reshape(field.shape)
        self._turns[:] = 0
        self._turns[:, kernels.STREAM] = scramble(self.keys).view(np.int64)


def _as_bytes(array: np.ndarray) -> np.ndarray:
    """uint8 [len, bytes]. NumPy copies records field by field, which takes many times as long."""
    return array.view(np.uint8).reshape(len(array), array.itemsize * math.prod(array.shape[1:]))
