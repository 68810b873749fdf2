"""Many tables, each with one learner among bots that move in batches: the core of the vector environments."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from baraha.adapters.lineup import learner_seats, read_opponents, read_seat
from baraha.bots.bot import Bot
from baraha.bots.player import Player, play_out
from baraha.engine.chance import STRIDE, derive_seed, table_keys
from baraha.engine.checks import integer_array, seed_or_random, whole_number
from baraha.engine.hand import Hand
from baraha.engine.illegal import OnIllegal
from baraha.engine.setup import MAX_TABLES, Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError, WrongTypeError


class Outcome(NamedTuple):
    """What one step came to at each of T tables."""

    reward: np.ndarray  # float32 [T]
    done: np.ndarray  # bool [T]
    forfeited: np.ndarray  # bool [T]


class LearnerTables:
    """`counts[i]` tables of `setups[i]`. Each bot holds a set of places: one for all tables, or one for each.

    A hand is paid in the step that ends it. One that ended before the learner's first turn takes one step too.
    """

    def __init__(
        self,
        setups: Sequence[Setup],
        counts: Sequence[int],
        opponents: Mapping[Bot, Any],
        seat: int | None = None,
        on_illegal: str = "raise",
    ) -> None:
        self._on_illegal = OnIllegal(on_illegal)
        self.tables = Tables(setups, counts)
        self.game = self.tables.game
        self.rows = np.arange(len(self.tables))
        self.seats = np.zeros_like(self.rows)
        self.paid = np.zeros(len(self.rows), np.bool_)  # such a table ignores actions until it is dealt again
        self.opponents = [Player(bot, np.zeros_like(self.rows)) for bot in opponents]
        self._places = [np.broadcast_to(places, self.rows.shape) for places in opponents.values()]
        self._setups = {setup.players: setup for setup in setups}
        self._players = self.tables.records["players"].astype(np.int64)
        self._fixed_seat = seat
        self._dealt = False
        # What the learner was last shown. It is gone while the tables move, and stays so if an opponent fails.
        self._asked: Decisions | None = None

    @classmethod
    def among(cls, setup: Setup, count: Any, opponents: Any, seat: Any, on_illegal: str) -> "LearnerTables":
        """Tables of one size, from a user's arguments."""
        count, seat = whole_number("num_envs", count, 1, MAX_TABLES), read_seat(seat, setup)
        return cls([setup], [count], read_opponents(opponents, setup), seat, on_illegal)

    def reset(self, seed: Any, options: Any = None, rows: np.ndarray | None = None) -> None:
        """Deal the next hands, or the first under a new seed. `options` fix the deal: one for all, or one a table.

        With a list of seeds, each table deals what a single environment would under its own.
        """
        rows = self.rows if rows is None else rows
        fixed = self._read_deals(options, rows)
        if len(rows) < len(self.rows):
            self._require_asked()
        keys = self.tables.records["key"] + STRIDE if seed is None and self._dealt else self._seed(seed)
        self._deal(keys[rows], rows)
        for group, dealer, deck in fixed:
            self.tables.deal(self.tables.records["key"][group], group, dealer, deck)
        self._dealt = True
        play_out(self.tables, self.opponents)

    def step(self, actions: Any) -> Outcome:
        """Play the learner's actions and the opponents' replies. If any action is refused, no table moves."""
        asked = self._require_asked()
        actions = self._read_actions(actions)
        forfeited = (asked.mask[self.rows, actions] == 0) & ~self.paid
        if forfeited.any():
            self._refuse_or_forfeit(forfeited.nonzero()[0], actions)
        self._asked = None
        self.tables.answer(asked, actions, forfeit=True)
        play_out(self.tables, self.opponents)
        done = (self.tables.waiting == 0) & ~self.paid
        self.paid |= done
        return Outcome(np.where(done, self.tables.rewards()[self.rows, self.seats], np.float32(0)), done, forfeited)

    def deal_next(self, rows: np.ndarray) -> None:
        """Deal these tables their next hand, and play up to the learner's first turn."""
        self._deal(self.tables.records["key"][rows] + STRIDE, rows)
        play_out(self.tables, self.opponents)

    def take_up(self, records: np.ndarray) -> None:
        """Go on with hands that were begun at other tables like these, and are not yet paid."""
        self.tables.records[:] = records
        self.tables.resume(self.rows)
        self._take_seats(records["key"], self.rows)
        self._dealt = True
        play_out(self.tables, self.opponents)

    def show(self) -> tuple[np.ndarray, np.ndarray]:
        """The learner's observations and masks, in fresh arrays. Each step answers the latest showing."""
        shown = self.tables.look(self.rows, self.seats)
        self._asked = shown._replace(mask=shown.mask.copy())
        return shown.observation, shown.mask

    def masks(self) -> np.ndarray:
        return self._require_asked().mask.copy()

    def states(self) -> np.ndarray:
        self._require_asked()
        return self.tables.states(self.rows)

    def hand_at(self, row: int) -> Hand:
        """A copy of one table, to draw or describe."""
        self._require_asked()
        return Hand.from_record(self._setups[self._players[row]], self.tables.records[row])

    def _seed(self, seed: Any) -> np.ndarray:
        """Seed the opponents, and return each table's first key."""
        if isinstance(seed, list | tuple):
            if len(seed) != len(self.rows):
                raise BarahaError(f"seed must be one integer, or a list of {len(self.rows)}, not of {len(seed)}")
            seeds = [seed_or_random(each) for each in seed]
            keys = np.concatenate([table_keys(each, self.rows[:1]) for each in seeds])
        else:
            seeds = [seed_or_random(seed)]
            keys = table_keys(seeds[0], self.rows)
        for number, player in enumerate(self.opponents):
            player.seed(derive_seed(seeds[0], "opponent", number))
        return keys

    def _deal(self, keys: np.ndarray, rows: np.ndarray) -> None:
        self.tables.deal(keys, rows)
        self._take_seats(keys, rows)

    def _take_seats(self, keys: np.ndarray, rows: np.ndarray) -> None:
        self._asked = None
        self.paid[rows] = False
        players = self._players[rows]
        self.seats[rows] = seats = learner_seats(self._fixed_seat, keys, players)
        for player, places in zip(self.opponents, self._places, strict=True):
            turned = places[rows] << seats
            player.held[rows] = (turned | turned >> players) & ((1 << players) - 1)
            player.forget(rows)

    def _read_deals(self, options: Any, rows: np.ndarray) -> list[tuple[np.ndarray, int, np.ndarray | None]]:
        """The tables, dealer and deck of each fixed deal."""
        if not isinstance(options, list):
            groups = [(rows, options)]
        elif len(options) == len(self.rows):
            groups = [(self.rows[row : row + 1], options[row]) for row in rows]
        else:
            raise BarahaError(f"options must be one dict, or a list of {len(self.rows)}, not of {len(options)}")
        deals = []
        for group, given in groups:
            if given is not None and not isinstance(given, Mapping):
                raise WrongTypeError(f"options must be a dict with 'deck' or 'dealer', not {given!r}")
            if given and len(group):
                setup, deck = self._setups[self._players[group[0]]], given.get("deck")
                stacked = None if deck is None else setup.read_deck(deck)[0]
                deals.append((group, setup.read_dealer(given.get("dealer")), stacked))
        return deals

    def _require_asked(self) -> Decisions:
        if self._asked is None:
            cause = "an opponent failed in the last step" if self._dealt else "the tables have not been dealt"
            raise BarahaError(f"{cause}; call reset() first")
        return self._asked

    def _read_actions(self, given: Any) -> np.ndarray:
        given = integer_array(given, self.rows.shape, "one for each table")
        actions = np.ascontiguousarray(given, np.int64)
        row = actions.view(np.uint64).argmax()  # Seen as unsigned, a negative action is a huge one.
        if not 0 <= actions[row] < self.game.num_actions:
            raise BarahaError(
                f"an action must be from 0 to {self.game.num_actions - 1}, not {given[row]} (table {row})"
            )
        return actions

    def _refuse_or_forfeit(self, rows: np.ndarray, actions: np.ndarray) -> None:
        if self._on_illegal.has_to_tell:
            row, seen = rows[0], self.tables.look(rows[:1], self.seats[rows[:1]])
            setup, who = self._setups[self._players[row]], f"the learner at table {row}"
            error = setup.illegal_action(who, int(actions[row]), seen.observation[0], seen.mask[0])
            self._on_illegal.refuse_or_warn(error, stacklevel=4)
        self.tables.records["offenders"][rows] = 1 << self.seats[rows]
        self.tables.records["over"][rows] = True
        self.tables.resume(rows)
