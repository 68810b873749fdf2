"""Baraha's own interface for many tables that all move at each step: what `baraha.batch` gives."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from baraha.adapters.base import Describing, OnIllegal
from baraha.adapters.learner import read_lineup
from baraha.adapters.spaces import Discrete, box
from baraha.arguments import integer_array, seed_or_random, true_or_false, whole_number
from baraha.bots.bot import Bot
from baraha.bots.mixture import MixtureBot
from baraha.bots.seating import Seating
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.kernels import CHECK, CHECK_RANGE, MOVE, MOVE_OR_FORFEIT, SAMPLE, SHOW
from baraha.engine.setup import MAX_TABLES, Setup, agent_name
from baraha.engine.table import ANY_DEALER
from baraha.engine.tables import Step, Tables
from baraha.errors import BarahaError, WrongTypeError, quoted

MAX_THREADS = 256
_INT64 = np.dtype(np.int64)  # NumPy would look this up at each step.


class Batch(Describing):
    """T tables, at each of which K seats act at once: one in a game of turns, otherwise all.

    Attributes:
        num_tables: The number of tables, T.
        num_players: The seats at each table.
        num_actions: The number of actions, A.
        observation_size: The length of an observation, D.
        single_observation_space: The Gymnasium `Box` of one seat's observation, int8 [D].
        single_action_space: The Gymnasium `Discrete` of one seat's action.
        state_space: The Gymnasium `Box` of one table's state, int8 [S].
    """

    def __init__(
        self,
        setup: Setup,
        num_tables: int,
        seed: int | None = None,
        threads: int = 1,
        copy: bool = True,
        on_illegal: str = "raise",
        final_observation: bool = False,
        autoreset: bool = True,
    ) -> None:
        num_tables = whole_number("num_tables", num_tables, 1, MAX_TABLES)
        self.num_players = setup.players
        self.num_actions = setup.game.num_actions
        self.observation_size = setup.game.observation.size
        self.single_observation_space = box(setup, setup.game.observation)
        self.single_action_space = Discrete(setup.game.num_actions)
        self.state_space = box(setup, setup.game.state)
        self._setup = setup
        self._on_illegal = OnIllegal(on_illegal)
        self._reuses_arrays = not true_or_false("copy", copy)
        self._final_observation = true_or_false("final_observation", final_observation)
        self._autoreset = true_or_false("autoreset", autoreset)
        self._first_seed = seed_or_random(seed)
        self._dealt = False
        self._hold(Tables([setup], [num_tables], threads=whole_number("threads", threads, 1, MAX_THREADS)))

    def _hold(self, tables: Tables) -> None:
        self._tables = tables
        self.num_tables = len(tables)
        self._action_shape = (len(tables), self._setup.seats_at_once)
        self._reused_step = tables.new_step(self._final_observation) if self._reuses_arrays else None
        # The last step's reward, done and final observation. Once a table is dealt again, it no longer holds them.
        self._endings: tuple[np.ndarray | None, ...] = ()

    # Playing

    def reset(self, *, seed: int | None = None, decks: Any = None, dealers: Any = None) -> Step:
        """Deal every table its next hand, or its first under a new `seed`.

        `decks` [T, cards] and `dealers` [T] fix the deals.
        """
        if decks is not None:
            decks = self._read_rows("decks", decks, self._setup.read_deck)
        dealers = ANY_DEALER if dealers is None else self._read_rows("dealers", dealers, self._setup.read_dealer)
        if seed is None and self._dealt:
            keys = self._tables.next_keys
        else:
            seed = self._first_seed if seed is None else seed_or_random(seed)
            keys = table_keys(seed, self._tables.rows)
            self._seed_sampling(seed)
        self._tables.deal(keys, None, dealers, decks)
        self._dealt = True
        return self._advance(SHOW, np.zeros(self._action_shape, np.int64))

    def step(self, actions: Any) -> Step:
        """Play integer `actions` [T, K] at every table. If any is refused, no table moves."""
        if not self._dealt:
            raise _not_dealt()
        given = actions
        is_usual = type(given) is np.ndarray and given.dtype is _INT64 and given.shape == self._action_shape
        if not (is_usual and given.flags.carray):  # Numba would compile anew for a read-only or unaligned array.
            given = integer_array(given, self._action_shape, "tables, seats to move")
            actions = np.array(given, _INT64, order="C")
        fault = self._tables.step(CHECK, actions)
        if fault and not self._autoreset:
            # A finished table ignores its actions, so put legal ones in their place and check again.
            legal = np.empty_like(actions)
            self._tables.step(SAMPLE, legal)
            actions = np.where(self._tables.over[:, None], legal, actions)
            fault = self._tables.step(CHECK, actions)
        if not fault:
            return self._advance(MOVE, actions)

        if self._on_illegal.forfeits and (out_of_range := self._tables.step(CHECK_RANGE, actions)):
            raise self._tables.illegal_action(*self._describe_fault(given, out_of_range))
        self._on_illegal.refuse_or_warn(self._tables, *self._describe_fault(given, fault))
        return self._advance(MOVE_OR_FORFEIT, actions)

    def sample(self) -> np.ndarray:
        """A uniform legal action for each seat to move, as int64 [T, K]."""
        if not self._dealt:
            raise _not_dealt()
        actions = np.empty(self._action_shape, _INT64)
        self._tables.step(SAMPLE, actions, None, False, self._sample_stream, self._num_sampled)
        self._num_sampled += actions.size
        return actions

    def current(self) -> Step:
        """The step that the batch is at, in fresh arrays. No table moves."""
        self._require_deal()
        step = self._tables.new_step(self._final_observation)
        self._tables.step(SHOW, np.zeros(self._action_shape, np.int64), step)
        if self._endings:
            reward, done, final = (None if array is None else array.copy() for array in self._endings)
            step = step._replace(reward=reward, done=done, final_observation=final)  # type: ignore[arg-type]
        return step

    def state(self) -> np.ndarray:
        """The full-information view of every table, as int8 [T, S]."""
        self._require_deal()
        return self._tables.states()

    @property
    def _faces(self) -> Sequence[int]:
        return self._tables.common_faces()

    # Branching

    def take(self, rows: Any, *, autoreset: bool | None = None) -> Self:
        """A new batch of copies of some tables. Each goes on exactly as its table would, later deals included.

        Args:
            rows: The tables' numbers, in any order and as often as each is wanted; or T booleans.
            autoreset: With False, the copies stop at the end of their hands. By default they do as this batch does.
        """
        self._require_deal()
        rows = self._read_table_numbers(rows)
        autoreset = self._autoreset if autoreset is None else true_or_false("autoreset", autoreset)
        branches = self._with_tables(self._tables.take(rows))
        branches._autoreset = autoreset
        if autoreset and self._autoreset:
            branches._endings = tuple(None if array is None else array.take(rows, axis=0) for array in self._endings)
        elif autoreset:
            branches._advance(SHOW, np.zeros(branches._action_shape, np.int64))  # This deals the finished tables.
        return branches

    def redealt(self, seed: int | None = None, *, seat: Any = None) -> Self:
        """A new batch in which one seat at each table sees what it does here, and all else is drawn afresh.

        Each new table is made from that seat's observation and the seed alone. Copies of one table get different draws.

        Args:
            seed: Decides the hidden cards, later deals and `sample()`.
            seat: Where all seats act at once, whose view to keep: one seat for all tables, or [T] of them. In a game
                of turns it is the seat to move.
        """
        self._require_deal()
        game = self._setup.game
        if game.search is None:
            raise BarahaError(f"{game.name} cannot be redealt, because its Game has no `search`")
        if self._tables.over.any():
            row = self._tables.over.argmax()
            raise BarahaError(f"the hand at table {row} is over, so it cannot be redealt; first take(~step.done)")
        seats = self._read_seats(seat)
        seed = derive_seed(seed_or_random(seed), "redeal")  # unrelated to the true deals, even under the same seed

        worlds = self._with_tables(self._tables.redealt(seats, table_keys(seed, self._tables.rows)))
        worlds._seed_sampling(seed)
        return worlds

    def play_out(self, bots: Any = "random", seed: int | None = None) -> np.ndarray:
        """Let bots play a copy of each table to the end of its hand. No table of this batch moves.

        Args:
            bots: One bot for every seat, as `load_bot` takes it, or a list with one for each seat.
            seed: Decides the bots' choices, which differ from table to table. The cards are the tables' own.

        Returns:
            The rewards by seat, as float32 [T, num_players].
        """
        self._require_deal()
        players, lineup = read_lineup("bot", bots, self.num_players, self._setup)
        for bot in players:
            if _needs_whole_hand(bot):
                raise BarahaError(
                    f"bot {bot.name!r} has a memory or reads its history, so it cannot take over in mid-hand"
                )
        tables = self._tables.take(self._tables.rows)
        tables.vary_chance(table_keys(seed_or_random(seed), tables.rows))
        Seating(tables, players, lineup).play_whole_hands()
        return tables.rewards()

    def _with_tables(self, tables: Tables) -> Self:
        """A batch with this one's settings and other tables."""
        batch = copy.copy(self)
        batch._hold(tables)
        return batch

    # Stepping the tables

    def _advance(self, task: int, actions: np.ndarray) -> Step:
        step = self._reused_step or self._tables.new_step(self._final_observation)
        self._tables.step(task, actions, step, self._autoreset)
        if self._autoreset:
            self._endings = step[3:]
        return step

    def _seed_sampling(self, seed: int) -> None:
        self._sample_stream = int(np.uint64(derive_seed(seed, "sample")).view(np.int64))
        self._num_sampled = 0

    # Reading arguments

    def _require_deal(self) -> None:
        if not self._dealt:
            raise _not_dealt()

    def _read_rows(self, name: str, entries: Any, read: Callable[[Any], Any]) -> np.ndarray:
        """An argument that has one entry for each table, with `read` applied to each."""
        is_sequence = not isinstance(entries, str) and (isinstance(entries, Sequence) or np.ndim(entries))
        if not is_sequence or len(entries) != self.num_tables:
            raise BarahaError(f"{name} must have one entry for each of the {self.num_tables} tables")
        values = []
        for row, entry in enumerate(entries):
            try:
                values.append(read(entry))
            except BarahaError as error:
                raise type(error)(f"{name}[{row}]: {error}") from None
        return np.array(values)

    def _read_table_numbers(self, given: Any) -> np.ndarray:
        """int64 [B], from numbers that NumPy would take as an index, or from a boolean for each table."""
        if isinstance(given, range) and given[MAX_TABLES:]:
            raise BarahaError(f"a batch has up to {MAX_TABLES:,} tables; take fewer")
        rows = _one_axis("rows", given)
        if rows.dtype == np.bool_:
            if len(rows) != self.num_tables:
                raise BarahaError(f"rows has {len(rows)} booleans, and there are {self.num_tables} tables")
            return np.flatnonzero(rows)
        if len(rows) > MAX_TABLES:
            raise BarahaError(f"a batch has up to {MAX_TABLES:,} tables, not {len(rows):,}; take fewer")
        if len(rows) == 0:
            return np.zeros(0, np.int64)
        lowest, highest = int(rows.min()), int(rows.max())
        if lowest < -self.num_tables or highest >= self.num_tables:
            missing = highest if highest >= self.num_tables else lowest
            raise BarahaError(f"there is no table {missing} in a batch of {self.num_tables}")
        rows = rows.astype(np.int64, copy=False)
        return rows % self.num_tables if lowest < 0 else rows

    def _read_seats(self, given: Any) -> np.ndarray:
        """int64 [T], the seat whose view each redealt table keeps."""
        game = self._setup.game
        if given is None:
            if game.simultaneous:
                raise BarahaError(f"all seats of {game.name} act at once, so name whose view to keep, as in seat=0")
            return self._tables.movers

        named = _one_axis("seat", given)
        in_range = named.dtype != np.bool_ and ((named >= 0) & (named < self.num_players)).all()
        if not in_range or len(named) not in (1, self.num_tables):
            raise BarahaError(
                f"seat must be from 0 to {self.num_players - 1}, once for all tables or once for each of the "
                f"{self.num_tables}, not {quoted(given)}"
            )
        seats = np.broadcast_to(named, self.num_tables).astype(np.int64)
        if not game.simultaneous and (seats != self._tables.movers).any():
            raise BarahaError(f"{game.name} is redealt only for the seat to move; leave out `seat`")
        return seats

    def _describe_fault(self, actions: np.ndarray, from_end: int) -> tuple[int, int, int, str]:
        """The table, seat and action that a check found, and that seat in words."""
        row, place = divmod(actions.size - from_end, self._setup.seats_at_once)
        seat = place if self._setup.game.simultaneous else int(self._tables.movers[row])
        return row, seat, int(actions[row, place]), f"{agent_name(seat)} at table {row}"


def _not_dealt() -> BarahaError:
    return BarahaError("the tables have not been dealt; call reset() first")


def _needs_whole_hand(bot: Bot) -> bool:
    if isinstance(bot, MixtureBot):  # It remembers only which member it drew, and can draw one at any time.
        return any(map(_needs_whole_hand, bot.members))
    return bot.has_memory or bot.reads_history


def _one_axis(name: str, given: Any) -> np.ndarray:
    """Integers or booleans, or a single one, as an array with one axis."""
    try:
        values = np.atleast_1d(given)
    except ValueError:  # Rows of unequal lengths.
        values = np.array([None])
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iub"):
        raise WrongTypeError(f"{name} must be integers in a list or an array with one axis, not {quoted(given)}")
    return values
