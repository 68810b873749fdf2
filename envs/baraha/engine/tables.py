"""The stepping core. Environments, batches, the arena, training, search and play all move their tables through it."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from baraha.engine import kernels
from baraha.engine.chance import STRIDE, scramble
from baraha.engine.game import Event
from baraha.engine.history import History, as_table
from baraha.engine.kernels import MOVE
from baraha.engine.setup import Setup, agent_name
from baraha.engine.table import ANY_DEALER
from baraha.engine.worker_pool import WorkerPool
from baraha.errors import BarahaError, IllegalActionError

NO_ACTION = -1
# A smaller part is done sooner than it is handed to another thread.
_MIN_TABLES_PER_THREAD = 64
_INITIAL_MOVES = 64  # A recorded hand has room for this many at first, and the room doubles when it runs out.


class Tally:
    """How many actions this process has given to tables, other than the baselines' and those that were made for a bot.

    A benchmark reads it, so that it need not take an algorithm's word for how much was played.
    """

    __slots__ = ("decisions",)

    def __init__(self) -> None:
        self.decisions = 0


PLAYED = Tally()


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
    """What T tables show after a step. K seats act at once: one in a turn-based game, and otherwise all of them.

    Read the fields by name, since more may be added.

    Attributes:
        observation: int8 [T, K, D], what each seat to move knows.
        action_mask: int8 [T, K, A], its legal actions.
        seat: int64 [T, K], its seat number.
        reward: float32 [T, num_players], by seat number, for a hand that has just ended.
        done: bool [T], whether the hand ended. With `autoreset`, the first three fields already show the next hand.
        final_observation: int8 [T, num_players, D], each seat's last view of a hand that ended, and zeros at the other
            tables. It is None unless the batch was made with `final_observation=True`.
    """

    observation: np.ndarray
    action_mask: np.ndarray
    seat: np.ndarray
    reward: np.ndarray
    done: np.ndarray
    final_observation: np.ndarray | None


class Tables:
    """`counts[i]` tables of `setups[i]`, all of one game.

    They move in one of two ways. With `ask` and `answer` each seat chooses in its own time, and a finished table stays
    so until it is dealt again. With `step` all move at once, on `threads` threads. `recorded` tables keep their moves,
    and so have a history.

    Attributes:
        records: [T] of the game's table dtype. A record is the whole of a table, its random state included.
        rows: int64 [T], the numbers from 0 to T - 1.
        turns: int64 [T, 4], how far each table's move has come, as `kernels` describes.
        moves: int64 [T, N, K], the actions of each move, as `kernels` describes.
    """

    def __init__(self, setups: Sequence[Setup], counts: Sequence[int], *, recorded: bool = False, threads: int = 1):
        self.game = setups[0].game
        self._setup = setups[0]  # Its kernels serve every table size.
        self._setups = {setup.players: setup for setup in setups}
        self.max_players = max(self._setups)
        self._seats_at_once = self.max_players if self.game.simultaneous else 1
        self._threads = threads
        self._pool: WorkerPool | None = None  # made by the first `step`

        records = np.zeros(sum(counts), self.game.table)
        first = 0
        for setup, count in zip(setups, counts, strict=True):
            setup.lay_out(records[first : first + count])
            first += count
        self._hold(records, recorded)

    @classmethod
    def of_records(cls, setup: Setup, records: np.ndarray) -> Self:
        """Tables that hold these records, or these rows of their bytes, with no move begun."""
        tables = cls([setup], [0])
        tables._hold(records.view(setup.game.table).reshape(-1))
        return tables

    def _hold(self, records: np.ndarray, recorded: bool = False) -> None:
        """Begin with these records, and with nothing else known about their hands."""
        count = len(records)
        self.records = records
        self.rows = np.arange(count)
        self.turns = np.zeros((count, len(kernels.TURN_COLUMNS)), np.int64)
        self.moves = np.zeros((count, _INITIAL_MOVES if recorded else 1, self._seats_at_once), np.int64)
        self._dealt = records.copy() if recorded else None  # each record as it was just after its deal
        self._legal: np.ndarray | None = None  # int64 [T, K, 2], the action sets that `step` last showed
        self._ready_to_step = False
        # These are by row, for the few tables that have one.
        self._histories: dict[int, History] = {}
        self._faces: dict[int, Sequence[int]] = {}  # where a fixed deck held other cards than the setup's
        self._times: dict[int, dict[int, float]] = {}  # people's measured seconds, by row and seat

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
        return self.turns[:, kernels.MOVES_MADE]

    def setup_at(self, row: int) -> Setup:
        return self._setups[int(self.records["players"][row])]

    def faces_at(self, row: int) -> Sequence[int]:
        """The real card behind each of the table's card numbers."""
        return self._faces.get(row) or self.setup_at(row).faces

    def common_faces(self) -> Sequence[int]:
        """`faces_at`, for an observation that may come from any of the tables."""
        if not self._faces:
            return self._setup.faces
        if len(self._faces) < len(self) or len(set(self._faces.values())) > 1:
            raise BarahaError(
                "these tables were given decks of different cards, and an observation does not say whose it is; to "
                "put it into words, give every table the same cards"
            )
        return self._faces[0]

    # Dealing

    def deal(self, keys: Any, rows: np.ndarray | None = None, dealers: Any = ANY_DEALER, decks: Any = None) -> None:
        """Deal the hands that `keys` name, at the given tables or at all.

        `dealers` and `decks` fix the deals, with one for all or one a table. A deck is what `Setup.read_deck` gives.
        """
        rows = self.rows if rows is None else rows
        self.records["key"][rows] = keys
        _forget_rows(self._faces, rows)
        if decks is not None:
            self._stack_decks(rows, decks)
        self._deal(rows, dealers, stacked=decks is not None)

    def deal_next(self, rows: np.ndarray) -> None:
        """Deal these tables the next hand of their series. If they had a fixed deck, they keep its cards."""
        self.records["key"][rows] += STRIDE
        self._deal(rows, ANY_DEALER, stacked=False)

    def _deal(self, rows: np.ndarray, dealers: Any, stacked: bool) -> None:
        _forget_rows(self._histories, rows)
        _forget_rows(self._times, rows)
        dealer_of_row = np.empty(len(rows), np.int64)
        dealer_of_row[:] = dealers
        dealt = self.records[:0] if self._dealt is None else self._dealt
        self._setup.kernels.deal(self.records, self.turns, rows, dealer_of_row, stacked, dealt)

    def _stack_decks(self, rows: np.ndarray, decks: Any) -> None:
        """A table numbers its cards from 0 in ascending order, so it holds each real card's place in that order."""
        numbers = np.argsort(decks, axis=-1).argsort(axis=-1)
        deck_size = numbers.shape[-1]
        self.records["deck"][rows, :deck_size] = numbers
        faces = np.broadcast_to(np.sort(decks), (len(rows), deck_size))
        unusual = (faces != self.setup_at(rows[0]).faces).any(axis=1)
        self._faces.update(zip(rows[unusual].tolist(), map(tuple, faces[unusual].tolist()), strict=True))

    def vary_chance(self, numbers: Any) -> None:
        """Give the bots other random bits for each number, where tables have the same deal."""
        streams = self.turns[:, kernels.BOT_STREAM].view(np.uint64)
        streams[:] = scramble(streams + STRIDE * np.asarray(numbers, np.uint64))

    def rewind(self, row: int) -> None:
        """Take a recorded hand back to its deal."""
        assert self._dealt is not None
        self.records[row] = self._dealt[row]
        self.turns[row, [kernels.ANSWERED, kernels.UNCHECKED, kernels.MOVES_MADE]] = 0
        self._histories.pop(row, None)
        self._times.pop(row, None)

    # Branching

    def take(self, rows: np.ndarray) -> Self:
        """Copies of these tables, in this order and as often as they are named. They are not recorded.

        A copy goes on exactly as its table would. For play-outs that differ, `reshuffle` the copies.
        """
        taken = copy.copy(self)
        taken._hold(_take_records(self.records, rows))
        taken.turns = self.turns.take(rows, axis=0)
        if self._dealt is None:
            taken.moves = self.moves.take(rows, axis=0)
        else:  # Keep only the move that is being chosen.
            pending = np.minimum(self.moves_made[rows], self.moves.shape[1] - 1)
            taken.moves[:, 0] = self.moves[rows, pending]
        if self._legal is not None:
            taken._legal = self._legal.take(rows, axis=0)
        if self._faces:
            taken._faces = {new: self._faces[old] for new, old in enumerate(rows.tolist()) if old in self._faces}
        return taken

    def reshuffle(self, keys: np.ndarray) -> None:
        """Draw afresh all chance that is still to come: the stock's order, reaction times and the bots' choices.

        The cards that are held stay where they are. Tables with the same key, uint64 [T], get the same draws.
        """
        self.records["key"] = keys
        self.records["stream"] = keys
        self.records["stacked"] = False
        self.turns[:, kernels.BOT_STREAM] = scramble(keys).view(np.int64)

    def redealt(self, seats: np.ndarray, keys: np.ndarray) -> Self:
        """New tables, at which each of `seats` [T] is to move and sees what it does here. All else is drawn afresh.

        They are filled from blank records and those observations alone, so nothing hidden can reach them.
        """
        sizes = sorted(self._setups)
        blanks = Tables([self._setups[size] for size in sizes], [1] * len(sizes))
        worlds = copy.copy(self)
        worlds._hold(_take_records(blanks.records, np.searchsorted(sizes, self.sizes)))
        worlds._faces = dict(self._faces)

        observations, _ = self.look(self.rows, seats)
        fits = worlds.determinize(keys, observations, worlds.rows, seats)
        if fits and self._legal is not None and worlds._legal is not None:
            places = seats if self.game.simultaneous else 0
            fits = np.array_equal(self._legal[self.rows, places], worlds._legal[self.rows, places])
        if not fits:  # A game of the user's own may have a faulty rule.
            raise BarahaError(
                f"the rule `determinize` of {self.game.name} gave a table at which the seat is not to move with the "
                "same observation and legal actions; it must set every field that `observe` and `legal` read"
            )
        return worlds

    def determinize(self, keys: np.ndarray, observations: np.ndarray, sources: np.ndarray, seats: Any = 0) -> bool:
        """Fill each table at random, so that its seat is to move with the observation `observations[sources[row]]`.

        The game must have `search`. Tables with the same key, seat and observation come out the same. Returns False if
        some table does not give its observation back, as happens when no table could give it.
        """
        self.records["key"] = keys
        seat_of_row = np.empty(len(self), np.int64)
        seat_of_row[:] = seats
        self._legal = np.zeros((len(self), self._seats_at_once, 2), np.int64)
        scratch = np.empty(self.game.observation.size, np.int8)
        fill = self._setup.kernels.determinize_each
        return fill(self.records, self.turns, self._legal, seat_of_row, observations, sources, scratch)

    def take_back(self) -> np.ndarray:
        """Undo a move at each table, which was determinized for seat 0. Returns the actions, or else NO_ACTION."""
        actions = np.empty(len(self), np.int64)
        self._setup.kernels.take_back_each(self.records, actions)
        return actions

    # Seat by seat

    def ask(self, holders: np.ndarray, bot: int, rows: range | None = None) -> Decisions:
        """The decisions that wait on one bot, which holds the seats where `holders[row, seat] == bot`."""
        rows = range(len(self)) if rows is None else rows
        found = np.empty((3, len(rows) * self._seats_at_once), np.int64)
        count = self._setup.kernels.list_waiting(self.records, self.turns, holders, bot, rows.start, rows.stop, found)
        row, seat, noise = found[0, :count], found[1, :count], found[2, :count]
        observation, mask = self.look(row, seat)
        return Decisions(row, seat, observation, mask, noise.view(np.uint64))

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
        self.make_room()
        fault = self._setup.kernels.answer(self.records, self.turns, self.moves, rows, seats, actions, forgiving)
        PLAYED.decisions += len(rows)
        return None if fault == kernels.NO_FAULT else fault

    def play_compiled(self, holders: np.ndarray, methods: np.ndarray, rows: range) -> None:
        """Make the baselines' decisions, and the forced ones of bots that need not see them.

        `methods` int64 [bots, 2] says how each bot decides, as `kernels.play_compiled` describes.
        """
        scratch = (
            np.empty(self.game.observation.size, np.int8),
            np.empty(self.game.num_actions, np.int8),
            np.empty(self.game.num_actions, np.float32),
        )
        play = self._setup.kernels.play_compiled
        while not play(self.records, self.turns, self.moves, holders, methods, rows.start, rows.stop, *scratch):
            self.make_room()

    def forfeit(self, rows: Any, offenders: Any) -> None:
        """End hands at once. `offenders` are sets of seats."""
        self.records["offenders"][rows] = offenders
        self.records["over"][rows] = True

    def set_time(self, row: int, seat: int, seconds: float) -> None:
        """Give a seat its measured time in the race that the next move runs."""
        if self.game.race is None or seat >= self.setup_at(row).players:
            raise BarahaError(f"seat {seat} of this game has no time to measure")
        self.game.race.set_time(as_table(self.records, row), seat, seconds)
        self._times.setdefault(row, {})[seat] = seconds

    def make_room(self) -> None:
        """See that every recorded table has room for one more move."""
        if self._dealt is not None and self.moves_made.max() >= self.moves.shape[1]:
            self.moves = np.concatenate([self.moves, np.zeros_like(self.moves)], axis=1)

    # All at once

    def new_step(self, final_observation: bool, count: int | None = None) -> Step:
        """Empty arrays for `step` to fill, for `count` tables or for all."""
        count = len(self) if count is None else count
        movers = (count, self._seats_at_once)
        seats = (count, self.max_players)
        size = self.game.observation.size
        return Step(
            observation=np.empty((*movers, size), np.int8),
            action_mask=np.empty((*movers, self.game.num_actions), np.int8),
            seat=np.empty(movers, np.int64),
            reward=np.empty(seats, np.float32),
            done=np.empty(count, np.bool_),
            final_observation=np.empty((*seats, size), np.int8) if final_observation else None,
        )

    def step(
        self,
        task: int,
        actions: np.ndarray,
        out: Step | None = None,
        autoreset: bool = False,
        stream: int = 0,
        position: int = 0,
    ) -> int:
        """Do a task of `kernels.step` at every table, and return its result. The first after a deal must be SHOW.

        Args:
            task: One of SAMPLE, CHECK, CHECK_RANGE, SHOW, MOVE and MOVE_OR_FORFEIT.
            actions: int64 [T, K]. SAMPLE writes them, and SHOW ignores them.
            out: The arrays that SHOW and the moves fill.
            autoreset: Whether those tasks deal a finished table again.
            stream: The random stream of SAMPLE.
            position: How much of that stream is used up.
        """
        # A batch calls this three times for each step, so it does as little in Python as it can.
        pool = self._pool if self._pool and self._ready_to_step else self._prepare_to_step()
        if out is None:
            observation, mask, seat, reward, done, final = self._no_arrays
        else:
            observation, mask, seat, reward, done, final = out
            if final is None:
                final = self._no_arrays[-1]
        if task >= MOVE:
            finished = 0 if autoreset else int(np.count_nonzero(self.over))  # These ignore their actions.
            PLAYED.decisions += actions.size - finished * self._seats_at_once
        tables, legal = self.records, self._legal
        job = (task, autoreset, stream, position, tables, legal, actions, observation, mask, seat, reward, done, final)
        return pool.run(self._setup.kernels.step, job)

    def _prepare_to_step(self) -> WorkerPool:
        if self._legal is None:
            self._legal = np.zeros((len(self), self._seats_at_once, 2), np.int64)
        threads = max(1, min(self._threads, len(self) // _MIN_TABLES_PER_THREAD))
        if self._pool is None or self._pool.size != threads:  # Copies share a pool, if they need as many threads.
            self._pool = WorkerPool(threads)
            self._no_arrays = tuple(self.new_step(True, 0))  # A job has the same types whatever its task.
        self._ready_to_step = True
        return self._pool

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
            all_seats = (1 << int(self.records["players"][row])) - 1
            return all_seats & ~int(self.turns[row, kernels.ANSWERED])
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
        return list(map(tuple, self.moves[row, first : self.turns[row, kernels.MOVES_MADE], :at_once].tolist()))

    def times_at(self, row: int) -> Mapping[int, float]:
        return self._times.get(row, {})

    def deck_at(self, row: int) -> list[int]:
        """Every card, in the order in which the hand deals and draws them."""
        assert self._dealt is not None
        records = self._dealt[row : row + 1].copy()
        faces = self.faces_at(row)
        self._setup.kernels.finish_shuffle(records)
        return [faces[card] for card in records["deck"][0, : len(faces)]]

    def events(self, row: int, seat: int | None = None) -> list[Event]:
        """What the seat knows to have happened, or with no seat all that has."""
        assert self._dealt is not None
        if row not in self._histories:
            self._histories[row] = History(self.setup_at(row), self._dealt[row : row + 1], self.faces_at(row))
        history = self._histories[row]
        new_moves = self.moves_at(row, history.moves_told)
        for number, actions in enumerate(new_moves, start=1):
            is_last = number == len(new_moves)  # Only the last move of a hand can be its race.
            history.tell(actions, self._times.get(row) if is_last else None)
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
        self.turns[:] = 0
        self.turns[:, kernels.BOT_STREAM] = scramble(self.keys).view(np.int64)


def _forget_rows(by_row: dict[int, Any], rows: np.ndarray) -> None:
    if by_row:
        for row in rows.tolist():
            by_row.pop(row, None)


def _take_records(records: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`records[rows]`, by way of their bytes. NumPy copies records field by field, which takes many times as long."""
    return _as_bytes(records).take(rows, axis=0).view(records.dtype)[:, 0]


def _as_bytes(array: np.ndarray) -> np.ndarray:
    """A view as uint8 [len, bytes]."""
    return array.view(np.uint8).reshape(len(array), array.itemsize * math.prod(array.shape[1:]))
