"""A game's own tree for exact answers: what it costs, getting it built, and laying a bot out on it."""

import functools
from typing import Any, cast

import numpy as np

from baraha.bots.tabular import TabularBot
from baraha.engine.exact_tree import Advance, Cost, ExactTree, SolvableTree
from baraha.engine.game import Game, Options
from baraha.engine.setup import Setup
from baraha.exact.policies import MixturePolicy, Policy


def tree_cost(setup: Setup) -> Cost | None:
    """None if the game has no tree for this table."""
    return setup.game.exact.load().cost(setup) if setup.game.exact else None


def tree_for(setup: Setup) -> ExactTree[Any]:
    """The tree of a table that has one, and is not too large. Quick ones are kept, as a learning curve asks often."""
    cost = tree_cost(setup)
    build = _kept if cost and cost.is_quick else _built
    return build(setup.game, setup.players, setup.options)


def _built(game: Game, players: int, options: Options) -> ExactTree[Any]:
    assert game.exact is not None
    return game.exact.load().build(Setup(game, players, vars(options)))


_kept = functools.lru_cache(2)(_built)  # only two, since one may hold half a gigabyte


def fits_tree(policy: Policy) -> bool:
    """Whether it is a policy of the observation alone, a solution, or a mixture of those."""
    if isinstance(policy, MixturePolicy):
        return all(map(fits_tree, policy.members))
    return isinstance(policy.bot, TabularBot) or not (policy.remembers or policy.reads_history)


def strategy_on(tree: ExactTree[Any], policy: Policy, advance: Advance) -> Any:
    """A policy that `fits_tree`, in the form in which the tree walks it."""
    if isinstance(policy, MixturePolicy):
        members, weights = policy.members, policy.weights / policy.weights.sum()
        strategies = (strategy_on(tree, member, lambda done: advance(done / len(members))) for member in members)
        return tree.mix(zip(weights.tolist(), strategies, strict=True))
    if isinstance(policy.bot, TabularBot) and policy.reads_history:
        return cast(SolvableTree, tree).from_table(policy.bot.table, policy.bot.deterministic)

    def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return policy.decide(observations, masks, [], [])[0]

    return tree.strategy(probabilities, advance)
