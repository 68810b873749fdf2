"""Baraha's own interface for many tables that all move at each step: what `baraha.batch` gives."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baraha.adapters.base import Describing, OnIllegal
from baraha.arguments import integer_array, seed_or_random, true_or_false, whole_number
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.kernels import CHECK, CHECK_RANGE, MOVE, MOVE_OR_FORFEIT, SAMPLE, SHOW
from baraha.engine.setup import MAX_TABLES, Setup, agent_name
from baraha.engine.table import ANY_DEALER
from baraha.engine.tables import Step, Tables
from baraha.errors import BarahaError


class Batch(Describing):
    """`num_tables` tables, at each of which K seats act at once: one in a game of turns, otherwise all."""

    def __init__(
        self,
        setup: Setup,
        num_tables: int,
        seed: int | None = None,
        threads: int = 1,
        copy: bool = True,
        on_illegal: str = "raise",
        final_observation: bool = False,
    ) -> None:
        self.num_tables = whole_number("num_tables", num_tables, 1, MAX_TABLES)
        self.num_players = setup.players
        self.num_actions = setup.game.num_actions
        self.observation_size = setup.game.observation.size
        self._on_illegal = OnIllegal(on_illegal)
        self._final_observation = true_or_false("final_observation", final_observation)
        self._setup = setup
        self._shape = (self.num_tables, setup.seats_at_once)
        self._tables = Tables([setup], [self.num_tables], threads=whole_number("threads", threads, 1, 256))
        self._reused_step = None if true_or_false("copy", copy) else self._tables.new_step(self._final_observation)
        self._first_seed = seed_or_random(seed)
        self._dealt = False

    def reset(self, *, seed: int | None = None, decks: Any = None, dealers: Any = None) -> Step:
        """Deal every table its next hand, or its first under a new `seed`.

        `decks` [T, cards] and `dealers` [T] fix the deals.
        """
        decks = None if decks is None else self._read_rows("decks", decks, self._setup.read_deck)
        dealers = ANY_DEALER if dealers is None else self._read_rows("dealers", dealers, self._setup.read_dealer)
        keys = self._tables.next_keys
        if seed is not None or not self._dealt:
            seed = self._first_seed if seed is None else seed_or_random(seed)
            keys = table_keys(seed, self._tables.rows)
            self._sample_stream, self._sampled = int(np.uint64(derive_seed(seed, "sample")).view(np.int64)), 0
        self._tables.deal(keys, None, dealers, decks)
        self._dealt = True
        return self._advance(SHOW, np.zeros(self._shape, np.int64))

    def step(self, actions: Any) -> Step:
        """Play integer `actions` [T, K] at every table. If any is refused, no table moves."""
        self._require_deal()
        given = integer_array(actions, self._shape, "tables, seats to move")
        # Numba would compile the kernel anew for a read-only or unaligned array.
        actions = given if given.dtype == np.int64 and given.flags.carray else np.array(given, np.int64, order="C")
        if not (from_end := self._tables.step(CHECK, actions)):
            return self._advance(MOVE, actions)
        if self._on_illegal.forfeits and (out_of_range := self._tables.step(CHECK_RANGE, actions)):
            raise self._tables.illegal_action(*self._fault(given, out_of_range))
        self._on_illegal.refuse_or_warn(self._tables, *self._fault(given, from_end))
        return self._advance(MOVE_OR_FORFEIT, actions)

    def sample(self) -> np.ndarray:
        """A uniform legal action for each seat to move, as int64 [T, K]."""
        self._require_deal()
        actions = np.empty(self._shape, np.int64)
        self._tables.step(SAMPLE, actions, None, self._sample_stream, self._sampled)
        self._sampled += actions.size
        return actions

    def state(self) -> np.ndarray:
        """The full-information view of every table, as int8 [T, S]."""
        self._require_deal()
        return self._tables.states()

    def _advance(self, task: int, actions: np.ndarray) -> Step:
        step = self._reused_step or self._tables.new_step(self._final_observation)
        self._tables.step(task, actions, step)
        return step

    def _require_deal(self) -> None:
        if not self._dealt:
            raise BarahaError("the tables have not been dealt; call reset() first")

    def _read_rows(self, name: str, rows: Any, read: Callable[[Any], Any]) -> np.ndarray:
        if isinstance(rows, str) or not (isinstance(rows, Sequence) or np.ndim(rows)) or len(rows) != self.num_tables:
            raise BarahaError(f"{name} must have one entry for each of the {self.num_tables} tables")
        values = []
        for table, row in enumerate(rows):
            try:
                values.append(read(row))
            except BarahaError as error:
                raise type(error)(f"{name}[{table}]: {error}") from None
        return np.array(values)

    def _fault(self, actions: np.ndarray, from_end: int) -> tuple[int, int, int, str]:
        """The table, seat and action at fault, and the seat in words."""
        row, place = divmod(actions.size - from_end, self._shape[1])
        seat = place if self._setup.game.simultaneous else self._tables.waiting_at(row).bit_length() - 1
        return row, seat, int(actions[row, place]), f"{agent_name(seat)} at table {row}"
