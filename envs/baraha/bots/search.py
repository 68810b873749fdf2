"""`search`: information-set Monte Carlo search, from one observation alone.

Each legal action is tried on tables that fit the observation, and the hands are played out by the game's main
baseline, each seat of which sees only its own observation. All actions meet the same tables, so the luck of the cards
cancels, and the worse half of them is dropped after each round (sequential halving).
"""

import numpy as np
from numpy import ndarray as Array

from baraha.arguments import whole_number
from baraha.bots.baselines import BaselineBot, main_baseline
from baraha.bots.bot import Bot, Choice, State
from baraha.bots.context import Context
from baraha.bots.seating import Seating
from baraha.engine.chance import STRIDE, hash_rows, scramble
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError

DEFAULT_BUDGET = 400
MAX_BUDGET = 100_000
_TABLES_AT_A_TIME = 8192


class SearchBot(Bot):
    """`budget` is about how many hands it plays out for each decision."""

    is_slow = True

    def __init__(self, name: str, setup: Setup, seed: int, budget: int, deterministic: bool = False) -> None:
        super().__init__(name, setup, seed, deterministic)
        self.budget = whole_number("the budget of search", budget, 1, MAX_BUDGET)
        self._baseline = BaselineBot(main_baseline(self.game), setup)

    def describe_policy(self) -> str:
        return f"search:{self.budget}"

    def step(self, decisions: Decisions, state: State, context: Context) -> Choice:
        observations, masks = decisions.observation, decisions.mask
        # Its only randomness is in the tables that it deals. If deterministic, they follow from the observation.
        noise = hash_rows(observations) if self.deterministic else decisions.noise
        actions = masks.argmax(axis=1)
        free = np.flatnonzero(np.count_nonzero(masks, axis=1) > 1)
        at_a_time = max(1, _TABLES_AT_A_TIME // self.budget)
        for first in range(0, len(free), at_a_time):
            rows = free[first : first + at_a_time]
            check_fit(self.setup, observations[rows], masks[rows])
            actions[rows] = self._halve(observations[rows], masks[rows], noise[rows])
        return Choice(actions, state)

    def _halve(self, observations: Array, masks: Array, noise: Array) -> Array:
        alive = masks != 0
        rounds = np.ceil(np.log2(alive.sum(axis=1))).astype(np.int64)
        # Where the play-outs cannot tell actions apart, the baseline's choice stands.
        totals = 1e-3 * self._baseline.probabilities(observations, masks).astype(float)
        while (left := alive.sum(axis=1)).max() > 1:
            decision, action = np.nonzero(alive & (left > 1)[:, None])
            deals = np.maximum(1, self.budget // (rounds * left))[decision]
            starts = np.cumsum(deals) - deals
            deal = np.arange(deals.sum()) - starts.repeat(deals)
            noise = scramble(noise)
            keys = noise[decision].repeat(deals) + STRIDE * deal.astype(np.uint64)
            rewards = self._play_out(observations, decision.repeat(deals), action.repeat(deals), keys)
            totals[decision, action] += np.add.reduceat(rewards, starts)
            place = np.where(alive, -totals, np.inf).argsort(axis=1, kind="stable").argsort(axis=1)
            alive = place < ((left + 1) // 2)[:, None]
        return alive.argmax(axis=1)

    def _play_out(self, observations: Array, decision: Array, action: Array, keys: Array) -> Array:
        tables = determinized(self.setup, observations, decision, keys)
        tables.answer(tables.rows, np.zeros_like(tables.rows), action)
        Seating(tables, [self._baseline], 0).play()
        return tables.rewards()[:, 0]


def determinized(setup: Setup, observations: Array, decision: Array, keys: Array) -> Tables:
    """A table for each key, at which seat 0 is to move with `observations[decision]`."""
    tables = Tables([setup], [len(keys)])
    tables.determinize(keys, observations, decision)
    return tables


def check_fit(setup: Setup, observations: Array, masks: Array) -> None:
    if ((observations >= 0) & (observations <= setup.high(setup.game.observation))).all():
        rows = np.arange(len(masks))
        seen, legal = determinized(setup, observations, rows, rows.astype(np.uint64)).look(rows, np.zeros_like(rows))
        if (seen == observations).all() and (legal >= (masks != 0)).all():
            return
    raise BarahaError(
        f"search was loaded for {setup.players} players, and no such table with its options gives this "
        "observation and mask; load it with the table's num_players and options"
    )
