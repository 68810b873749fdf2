"""`search`: determinized Monte Carlo search, from one observation alone.

Each legal action is tried on tables that fit the observation, and the hands are played out by the game's main
baseline, each seat of which sees only its own observation. All actions meet the same tables, so the luck of the cards
cancels, and the worse half of them is dropped after each round (sequential halving).

The tables come from `Tables.determinize` and `Tables.take`, as those of a batch's `redealt` and `take` do. The seat
that searches is always seat 0 there, since an observation does not say which seat it belongs to.
"""

import numpy as np
from numpy import ndarray as Array

from baraha.arguments import whole_number
from baraha.bots.baselines import BaselineBot, main_baseline
from baraha.bots.bot import Bot, Choice, State
from baraha.bots.context import Context
from baraha.bots.sampling import has_choice
from baraha.bots.seating import Seating
from baraha.engine.chance import STRIDE, hash_rows, scramble
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError

DEFAULT_BUDGET = 400
MAX_BUDGET = 100_000
_PLAYOUTS_AT_A_TIME = 8192
_TIE_BREAK = 1e-3  # the weight of the baseline's own choice, which stands where the play-outs cannot tell actions apart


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
        free = np.flatnonzero(has_choice(masks))
        at_a_time = max(1, _PLAYOUTS_AT_A_TIME // self.budget)
        for first in range(0, len(free), at_a_time):
            rows = free[first : first + at_a_time]
            check_fit(self.setup, observations[rows], masks[rows])
            actions[rows] = self._sequential_halving(observations[rows], masks[rows], noise[rows])
        return Choice(actions, state)

    def _sequential_halving(self, observations: Array, masks: Array, noise: Array) -> Array:
        """The best action for each of B decisions. Each round gets an equal share of the budget."""
        candidates = masks != 0  # [B, A]
        num_candidates = candidates.sum(axis=1)
        num_rounds = np.ceil(np.log2(num_candidates)).astype(np.int64)
        total_rewards = _TIE_BREAK * self._baseline.probabilities(observations, masks).astype(float)
        while num_candidates.max() > 1:
            num_deals = np.where(num_candidates > 1, np.maximum(1, self.budget // (num_rounds * num_candidates)), 0)
            noise = scramble(noise)
            worlds = deal_worlds(self.setup, observations, num_deals, noise)
            tables, decision, action, deal = branch_on_actions(worlds, candidates, num_deals)
            rewards = self._play_out(tables, action)
            starts = np.flatnonzero(deal == 0)  # An action's play-outs are next to each other.
            total_rewards[decision[starts], action[starts]] += np.add.reduceat(rewards, starts)

            ranks = np.where(candidates, -total_rewards, np.inf).argsort(axis=1, kind="stable").argsort(axis=1)
            num_candidates = (num_candidates + 1) // 2
            candidates = ranks < num_candidates[:, None]
        return candidates.argmax(axis=1)

    def _play_out(self, tables: Tables, actions: Array) -> Array:
        """Seat 0's reward at each table, when it takes these actions and the baseline then plays every seat."""
        tables.answer(tables.rows, np.zeros_like(tables.rows), actions)
        Seating(tables, [self._baseline], 0).play()
        return tables.rewards()[:, 0]


def determinized(setup: Setup, observations: Array, sources: Array, keys: Array) -> Tables:
    """A table for each key, at which seat 0 is to move with the observation `observations[sources[row]]`."""
    tables = Tables([setup], [len(keys)])
    tables.determinize(keys, observations, sources)
    return tables


def deal_worlds(setup: Setup, observations: Array, num_deals: Array, keys: Array) -> Tables:
    """`num_deals[i]` tables that fit observation i, for each i in turn. `keys[i]` decides their hidden cards."""
    decision, deal = number_within(num_deals)
    return determinized(setup, observations, decision, keys[decision] + STRIDE * deal.astype(np.uint64))


def branch_on_actions(worlds: Tables, actions: Array, num_deals: Array) -> tuple[Tables, Array, Array, Array]:
    """A copy of each of a decision's worlds for each action that is to be tried there.

    Args:
        worlds: `num_deals[i]` tables for each decision i in turn.
        actions: bool [B, A], the actions to try.
        num_deals: int64 [B].

    Returns:
        The N copies, at which nothing is yet played, and the decision, action and deal of each as int64 [N].
    """
    tried_decision, tried_action = np.nonzero(actions)
    tried, deal = number_within(num_deals[tried_decision])
    decision = tried_decision[tried]
    first_world = np.cumsum(num_deals) - num_deals
    return worlds.take(first_world[decision] + deal), decision, tried_action[tried], deal


def number_within(counts: Array) -> tuple[Array, Array]:
    """For groups of these sizes, each item's group and its number within it: [2, 1] gives [0, 0, 1] and [0, 1, 0]."""
    group = np.arange(len(counts)).repeat(counts)
    first_item = np.cumsum(counts) - counts
    return group, np.arange(len(group)) - first_item[group]


def check_fit(setup: Setup, observations: Array, masks: Array) -> None:
    """Refuse observations that no table of this setup gives, since searching them would play a different game."""
    in_range = (observations >= 0) & (observations <= setup.high(setup.game.observation))
    if in_range.all():
        tables = Tables([setup], [len(masks)])
        fits = tables.determinize(tables.rows.astype(np.uint64), observations, tables.rows)
        _, legal = tables.look(tables.rows, np.zeros_like(tables.rows))
        if fits and (legal >= (masks != 0)).all():
            return
    raise BarahaError(
        f"search was loaded for {setup.players} players, and no such table with its options gives this "
        "observation and mask; load it with the table's num_players and options"
    )
