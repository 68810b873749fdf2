"""Tables with one learner among bots: what the Gymnasium and Stable-Baselines3 forms share.

Places are counted in turn order from the learner's, which is 0.
"""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from baraha.adapters.base import Environment, OnIllegal
from baraha.arguments import integer_array, seed_or_random, whole_number
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.bots.seating import CALLER, Seating
from baraha.engine.chance import derive_seed, scramble, table_keys
from baraha.engine.setup import MAX_TABLES, FixedDeal, Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError

_SEATING = np.uint64(derive_seed(0, "seating"))


def read_opponents(opponents: Any, setup: Setup) -> tuple[list[Bot], list[int]]:
    """The bots, and the index of the bot in each place. The learner's place has CALLER."""
    bots, lineup = read_lineup("opponent", opponents, setup.players - 1, setup)
    return bots, [CALLER, *lineup]


def read_lineup(noun: str, given: Any, count: int, setup: Setup) -> tuple[list[Bot], list[int]]:
    """From one spec or a list of `count`, the distinct bots and the index of each spec's bot.

    A spec that is given twice is one bot, so that its seats move in one batch.
    """
    specs = given if isinstance(given, list | tuple) else [given] * count
    if len(specs) != count:
        raise BarahaError(f"a table of {setup.players} takes one {noun} or a list of {count}, not of {len(specs)}")
    keys = [os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec) for spec in specs]
    distinct = dict(zip(keys, specs, strict=True))
    bots = [make_bot(spec, setup) for spec in distinct.values()]
    return bots, [list(distinct).index(key) for key in keys]


def read_seat(seat: Any, setup: Setup) -> int | None:
    return None if seat is None else whole_number("seat", seat, 0, setup.players - 1)


def learner_seats(seat: int | None, keys: np.ndarray, players: Any) -> np.ndarray:
    """The learner's seat in the hands that `keys` name. Like the deal, a random one never depends on earlier play."""
    if seat is not None:
        return np.full(len(keys), seat, np.int64)
    return (scramble(keys ^ _SEATING) >> np.uint64(1)).astype(np.int64) % players


class Outcome(NamedTuple):
    """What one step came to at each of T tables."""

    reward: np.ndarray  # float32 [T]
    done: np.ndarray  # bool [T]
    forfeited: np.ndarray  # bool [T]


class LearnerTables:
    """A hand is paid in the step that ends it. One that ended before the learner's first turn takes one step too."""

    def __init__(self, seating: Seating, seat: int | None = None, on_illegal: str = "raise") -> None:
        self._on_illegal = OnIllegal(on_illegal)
        self.seating = seating
        self.tables = seating.tables
        self.rows = seating.tables.rows
        self.seats = np.zeros_like(self.rows)  # the learner's
        self.paid = np.zeros(len(self.rows), np.bool_)  # such a table ignores actions until it is dealt again
        self._sizes = self.tables.sizes
        self._fixed_seat = seat
        self._dealt = False
        # What the learner was last shown. It is gone while the tables move, and stays so if an opponent fails.
        self._masks: np.ndarray | None = None

    @classmethod
    def among(cls, setup: Setup, count: Any, opponents: Any, seat: Any, on_illegal: str) -> "LearnerTables":
        """Tables of one size, from a user's arguments."""
        count = whole_number("num_envs", count, 1, MAX_TABLES)
        seat = read_seat(seat, setup)
        bots, lineup = read_opponents(opponents, setup)
        tables = Tables([setup], [count], recorded=any(bot.reads_history for bot in bots))
        return cls(Seating(tables, bots, lineup), seat, on_illegal)

    def reset(self, seed: Any, options: Any = None, rows: np.ndarray | None = None) -> None:
        """Deal the next hands, or the first under a new seed. `options` fix the deal: one for all, or one a table.

        With a list of seeds, each table plays as a single environment would under its own.
        """
        rows = self.rows if rows is None else rows
        fixed_deals = self._read_deals(options, rows)
        if len(rows) < len(self.rows):
            self.masks()  # The other tables must be in play.
        keys = self._keys(seed)[rows]
        self.tables.deal(keys, rows)
        for group, fixed in fixed_deals:
            self.tables.deal(self.tables.keys[group], group, fixed.dealer, fixed.deck)
        self._take_seats(keys, rows)
        self._dealt = True
        self.seating.play()

    def step(self, actions: Any) -> Outcome:
        """Play the learner's actions and the opponents' replies. If any action is refused, no table moves."""
        masks = self.masks()
        actions = self._read_actions(actions)
        forfeited = (masks[self.rows, actions] == 0) & ~self.paid
        if forfeited.any():
            rows = forfeited.nonzero()[0]
            row = int(rows[0])
            who = f"the learner at table {row}"
            self._on_illegal.refuse_or_warn(self.tables, row, int(self.seats[row]), int(actions[row]), who)
            self.tables.forfeit(rows, 1 << self.seats[rows])
        self._masks = None
        self.tables.answer(self.rows, self.seats, actions)
        self.seating.play()
        done = self.tables.over & ~self.paid
        self.paid |= done
        rewards = self.tables.rewards()[self.rows, self.seats]
        return Outcome(np.where(done, rewards, np.float32(0)), done, forfeited)

    def deal_next(self, rows: np.ndarray) -> None:
        """Deal these tables their next hand, and play up to the learner's first turn."""
        self.tables.deal_next(rows)
        self._take_seats(self.tables.keys[rows], rows)
        self.seating.play()

    def take_up(self) -> None:
        """Go on with the hands that the tables hold, none of which is yet paid."""
        self._take_seats(self.tables.keys, self.rows)
        self._dealt = True
        self.seating.play()

    def show(self) -> tuple[np.ndarray, np.ndarray]:
        """The learner's observations and masks, in fresh arrays. Each step answers the latest showing."""
        observations, self._masks = self.tables.look(self.rows, self.seats)
        return observations, self._masks.copy()

    def masks(self) -> np.ndarray:
        """The masks that the learner was last shown. It raises if the tables are not waiting for the learner."""
        if self._masks is None:
            cause = "an opponent failed in the last step" if self._dealt else "the tables have not been dealt"
            raise BarahaError(f"{cause}; call reset() first")
        return self._masks

    def _keys(self, seed: Any) -> np.ndarray:
        """The key of each table's next hand, from no seed, one seed or a list of them."""
        if not isinstance(seed, list | tuple):
            if seed is None and self._dealt:
                return self.tables.next_keys
            return table_keys(seed_or_random(seed), self.rows)

        if len(seed) != len(self.rows):
            raise BarahaError(f"seed must be one integer, or a list of {len(self.rows)}, not of {len(seed)}")
        keys = self.tables.next_keys
        for row, own_seed in enumerate(seed):
            if own_seed is not None or not self._dealt:  # None leaves a table's series of hands alone.
                keys[row] = table_keys(seed_or_random(own_seed), self.rows[:1])[0]
        return keys

    def _take_seats(self, keys: np.ndarray, rows: np.ndarray) -> None:
        self._masks = None
        self.paid[rows] = False
        self.seats[rows] = seats = learner_seats(self._fixed_seat, keys, self._sizes[rows])
        self.seating.turn(rows, seats)

    def _read_deals(self, options: Any, rows: np.ndarray) -> list[tuple[np.ndarray, FixedDeal]]:
        """Each fixed deal, after the tables that it is for."""
        if not isinstance(options, list):
            groups = [(rows, options)]
        elif len(options) == len(self.rows):
            groups = [(self.rows[row : row + 1], options[row]) for row in rows]
        else:
            raise BarahaError(f"options must be one dict, or a list of {len(self.rows)}, not of {len(options)}")
        deals = [(group, self.tables.setup_at(group[0]).read_deal(given)) for group, given in groups if len(group)]
        return [(group, fixed) for group, fixed in deals if fixed != FixedDeal()]

    def _read_actions(self, given: Any) -> np.ndarray:
        given = integer_array(given, self.rows.shape, "one for each table")
        actions = np.array(given, np.int64)
        row = int(actions.view(np.uint64).argmax())  # Seen as unsigned, a negative action is a huge one.
        if not 0 <= actions[row] < self.tables.game.num_actions:
            raise self.tables.illegal_action(row, 0, int(given[row]), f"table {row}")
        return actions


class ManyTables(Environment):
    """What every vector environment offers."""

    def __init__(self, setup: Setup, learner: LearnerTables, render_mode: str | None) -> None:
        super().__init__(setup, render_mode)
        self.num_envs = len(learner.rows)
        self._learner = learner

    def action_masks(self) -> np.ndarray:
        """The learner's legal actions at each table, as int8 [N, A]."""
        return self._learner.masks().copy()

    def state(self) -> np.ndarray:
        """The full-information view of each table as int8 [N, S], for centralised critics."""
        self._learner.masks()
        return self._learner.tables.states()

    @property
    def _faces(self) -> Sequence[int]:
        return self._learner.tables.common_faces()

    def _frames(self, rows: Iterable[int]) -> list[Any]:
        self._learner.masks()
        return [self._frame(self._learner.tables, row) for row in rows]

    def _show_to_human(self) -> None:
        if self.render_mode == "human":
            self._frames(range(self.num_envs))
