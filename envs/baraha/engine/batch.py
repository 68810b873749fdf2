"""Many tables stepped together: the engine behind `baraha.batch`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from baraha.engine.batch_kernel import CHECK, CHECK_RANGE, MOVE, MOVE_OR_FORFEIT, SAMPLE, SHOW, batch_kernel
from baraha.engine.chance import STRIDE, derive_seed, table_keys
from baraha.engine.checks import integer_array, seed_or_random, true_or_false, whole_number
from baraha.engine.describing import Describing
from baraha.engine.illegal import OnIllegal
from baraha.engine.kernels import kernels_for, states_of
from baraha.engine.setup import MAX_TABLES, Setup, agent_name
from baraha.engine.table import ANY_DEALER
from baraha.engine.threads import Crew
from baraha.errors import BarahaError

# A smaller part is done sooner than it is handed to another thread.
_FEWEST_TABLES_A_THREAD = 64


class Step(NamedTuple):
    """What T tables show after a step. K seats act at once: one in a game of turns, otherwise all."""

    observation: np.ndarray  # int8 [T, K, D]
    action_mask: np.ndarray  # int8 [T, K, A]
    seat: np.ndarray  # int64 [T, K]
    reward: np.ndarray  # float32 [T, num_players], for the hand that just ended
    done: np.ndarray  # bool [T]; such a table is already dealt again
    final_observation: np.ndarray | None  # int8 [T, num_players, D] if asked for; zeros where not done


class Batch(Describing):
    def __init__(
        self,
        setup: Setup,
        num_tables: int,
        seed: int | None,
        threads: int,
        copy: bool,
        on_illegal: str,
        final_observation: bool,
    ) -> None:
        self.num_tables = whole_number("num_tables", num_tables, 1, MAX_TABLES)
        self.num_players = setup.players
        self.num_actions = setup.game.num_actions
        self.observation_size = setup.game.observation.size
        threads = whole_number("threads", threads, 1, 256)
        self._copy = true_or_false("copy", copy)
        self._on_illegal = OnIllegal(on_illegal)
        self._final_observation = true_or_false("final_observation", final_observation)
        self._setup = setup
        self._kernels = kernels_for(setup.game)
        self._shape = (self.num_tables, setup.seats_at_once)
        self._tables = setup.blank_tables(self.num_tables)
        self._legal = np.zeros((*self._shape, 2), np.int64)
        self._crew = Crew(max(1, min(threads, self.num_tables // _FEWEST_TABLES_A_THREAD)))
        self._compiled = batch_kernel(setup.game)
        self._no_step = self._new_step(0)
        self._reused_step = None if self._copy else self._new_step(self.num_tables)
        self._dealt = False
        self._seed(seed_or_random(seed))

    def reset(self, *, seed: int | None = None, decks: Any = None, dealers: Any = None) -> Step:
        """Deal every table its next hand, or its first under a new `seed`. `decks` and `dealers` fix the deals."""
        stacked = None if decks is None else self._read_rows("decks", decks, lambda row: self._setup.read_deck(row)[0])
        if dealers is None:
            dealers = np.full(self.num_tables, ANY_DEALER)
        else:
            dealers = self._read_rows("dealers", dealers, self._setup.read_dealer)
        if seed is not None:
            self._seed(seed_or_random(seed))
        elif self._dealt:
            self._tables["key"] += STRIDE
        if stacked is not None:
            self._tables["deck"][:, : stacked.shape[1]] = stacked
        self._kernels.deal(self._tables, np.arange(self.num_tables), dealers, stacked is not None)
        self._dealt = True
        return self._advance(SHOW, np.zeros(self._shape, np.int64))

    def step(self, actions: Any) -> Step:
        """Play `actions` [T, K] at every table. If any is refused, no table moves."""
        self._require_deal()
        given = integer_array(actions, self._shape, "tables, seats to move")
        # Numba would compile the kernel anew for a read-only or unaligned array.
        actions = given if given.dtype == np.int64 and given.flags.carray else np.array(given, np.int64, order="C")
        if from_end := self._run(CHECK, actions, self._no_step):
            self._refuse_or_warn(given, actions, from_end)
            return self._advance(MOVE_OR_FORFEIT, actions)
        return self._advance(MOVE, actions)

    def sample(self) -> np.ndarray:
        """A uniform legal action for each seat to move, as int64 [T, K]."""
        self._require_deal()
        actions = np.empty(self._shape, np.int64)
        self._run(SAMPLE, actions, self._no_step)
        self._sampled += actions.size
        return actions

    def state(self) -> np.ndarray:
        """The full-information view of every table, as int8 [T, S]."""
        self._require_deal()
        return states_of(self._setup.game, self._tables)

    def _seed(self, seed: int) -> None:
        self._tables["key"] = table_keys(seed, np.arange(self.num_tables))
        self._sample_stream = int(np.uint64(derive_seed(seed, "sample")).view(np.int64))
        self._sampled = 0

    def _advance(self, task: int, actions: np.ndarray) -> Step:
        step = self._reused_step or self._new_step(self.num_tables)
        self._run(task, actions, step)
        return step

    def _run(self, task: int, actions: np.ndarray, step: Step) -> int:
        observation, mask, seat, reward, done, final = step
        final = self._no_step.observation if final is None else final
        tables, legal, stream, sampled = self._tables, self._legal, self._sample_stream, self._sampled
        job = (task, stream, sampled, tables, legal, actions, observation, mask, seat, reward, done, final)
        return self._crew.run(self._compiled.work, job)

    def _new_step(self, tables: int) -> Step:
        movers, seats = (tables, self._setup.seats_at_once), (tables, self.num_players)
        return Step(
            np.empty((*movers, self.observation_size), np.int8),
            np.empty((*movers, self.num_actions), np.int8),
            np.empty(movers, np.int64),
            np.empty(seats, np.float32),
            np.empty(tables, np.bool_),
            np.empty((*seats, self.observation_size), np.int8) if self._final_observation else None,
        )

    def _require_deal(self) -> None:
        if not self._dealt:
            raise BarahaError("the tables have not been dealt; call reset() first")

    def _read_rows(self, name: str, rows: Any, read: Any) -> np.ndarray:
        if isinstance(rows, str) or not (isinstance(rows, Sequence) or np.ndim(rows)) or len(rows) != self.num_tables:
            raise BarahaError(f"{name} must have one entry for each of the {self.num_tables} tables")
        values = []
        for table, row in enumerate(rows):
            try:
                values.append(read(row))
            except BarahaError as error:
                raise type(error)(f"{name}[{table}]: {error}") from None
        return np.array(values)

    def _refuse_or_warn(self, given: np.ndarray, actions: np.ndarray, fault_from_end: int) -> None:
        if self._on_illegal.forfeits and (out_of_range := self._run(CHECK_RANGE, actions, self._no_step)):
            raise self._fault_in_words(given, given.size - out_of_range)
        if self._on_illegal.has_to_tell:
            self._on_illegal.refuse_or_warn(self._fault_in_words(given, given.size - fault_from_end), stacklevel=3)

    def _fault_in_words(self, actions: np.ndarray, index: int) -> BarahaError:
        row, place = divmod(index, self._shape[1])
        seat = place if self._setup.game.simultaneous else int(self._tables["turn"][row])
        action, who = int(actions[row, place]), f"{agent_name(seat)} at table {row}"
        if not 0 <= action < self.num_actions:
            return BarahaError(f"an action must be from 0 to {self.num_actions - 1}, not {action} ({who})")
        observation, mask = np.empty(self.observation_size, np.int8), np.empty(self.num_actions, np.int8)
        self._kernels.look(self._tables, row, seat, observation, mask)
        return self._setup.illegal_action(who, action, observation, mask)
