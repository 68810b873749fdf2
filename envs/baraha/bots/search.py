"""`search`: information-set Monte Carlo search, from one observation alone.

Each legal action is tried on tables that fit the observation, and the hands are played out by the game's first
yardstick, each seat of which sees only its own observation. All actions meet the same tables, so the luck of the cards
cancels, and the worse half of them is dropped after each round (sequential halving).
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy import ndarray as Array

from baraha.bots.bot import Bot
from baraha.bots.player import Player
from baraha.bots.yardstick import YardstickBot, first_yardstick
from baraha.engine.chance import derive_seed, table_keys
from baraha.engine.checks import whole_number
from baraha.engine.compiling import Compiler
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.table import open_hand
from baraha.engine.tables import Tables
from baraha.errors import BarahaError

DEFAULT_BUDGET = 400
MAX_BUDGET = 100_000
_TABLES_AT_A_TIME = 8192


class SearchBot(Bot):
    """`budget` is about how many hands it plays out for each decision."""

    def __init__(self, name: str, setup: Setup, seed: int, budget: int) -> None:
        super().__init__(name, setup.game)
        self.budget = whole_number("the budget of search", budget, 1, MAX_BUDGET)
        self._setup = setup
        self.seed(seed)

    def seed(self, seed: int) -> None:
        self._seed = derive_seed(seed, "search")
        self._yardstick = YardstickBot(first_yardstick(self.game), self.game, seed, deterministic=False)

    def _choose(self, observations: Array, masks: Array) -> Array:
        actions = masks.argmax(axis=1)
        free = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        at_a_time = max(1, _TABLES_AT_A_TIME // self.budget)
        for first in range(0, len(free), at_a_time):
            rows = free[first : first + at_a_time]
            self._check_fit(observations[rows], masks[rows])
            actions[rows] = self._halve(observations[rows], masks[rows])
        return actions

    def _halve(self, observations: Array, masks: Array) -> Array:
        alive = masks != 0
        rounds = np.ceil(np.log2(alive.sum(axis=1))).astype(np.int64)
        # Where the play-outs cannot tell actions apart, the yardstick's choice stands.
        totals = 1e-3 * self._yardstick.probabilities(observations, masks).astype(float)
        while (left := alive.sum(axis=1)).max() > 1:
            decision, action = np.nonzero(alive & (left > 1)[:, None])
            deals = np.maximum(1, self.budget // (rounds * left))[decision]
            starts = np.cumsum(deals) - deals
            deal = np.arange(deals.sum()) - starts.repeat(deals)
            rewards = self._play_out(observations, decision.repeat(deals), action.repeat(deals), deal)
            totals[decision, action] += np.add.reduceat(rewards, starts)
            place = np.where(alive, -totals, np.inf).argsort(axis=1, kind="stable").argsort(axis=1)
            alive = place < ((left + 1) // 2)[:, None]
        return alive.argmax(axis=1)

    def _play_out(self, observations: Array, decision: Array, action: Array, deal: Array) -> Array:
        self._seed = derive_seed(self._seed)
        tables = self._imagine(observations, decision, table_keys(self._seed, decision * MAX_BUDGET + deal))
        tables.answer(tables.ask(np.ones(len(tables), np.int64)), action)
        Player(self._yardstick, np.full(len(tables), -1)).move(tables)
        return tables.rewards()[:, 0]

    def _imagine(self, observations: Array, decision: Array, keys: Array) -> Tables:
        tables = Tables([self._setup], [len(keys)])
        tables.records["key"] = keys
        _imagining(self.game)(tables.records, observations, decision)
        tables.resume(np.arange(len(tables)))
        return tables

    def _check_fit(self, observations: Array, masks: Array) -> None:
        if ((observations >= 0) & (observations <= self.game.observation.high)).all():
            rows = np.arange(len(masks))
            seen = self._imagine(observations, rows, rows.astype(np.uint64)).look(rows, np.zeros_like(rows))
            if (seen.observation == observations).all() and (seen.mask >= (masks != 0)).all():
                return
        raise BarahaError(
            f"search was loaded for {self._setup.players} players, and no such table with its options gives this "
            "observation and mask; load it with the table's num_players and options"
        )


@functools.cache
def _imagining(game: Game) -> Callable[[Array, Array, Array], None]:
    imagine = game.imagine
    assert imagine is not None

    @Compiler(_imagining, [imagine]).kernel
    def imagine_each(tables: Array, observations: Array, decision: Array) -> None:
        for row in range(len(tables)):
            open_hand(tables[row], 0, False)
            imagine(tables[row], observations[decision[row]])

    return imagine_each
