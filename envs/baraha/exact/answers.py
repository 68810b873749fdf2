"""Exact exploitability: choosing between a game's own tree and whole histories, and refusing what is too large.

The rest of the package needs `judge`, `has_quick_answer` and the two `refuse_if_` functions here.
"""

from typing import Any

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.display import Bar, progress_bar
from baraha.engine.exact_tree import SeatValues
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.exact.histories import evaluate_histories
from baraha.exact.policies import NoExactAnswerError, Policy, objects_in, policy_of
from baraha.exact.results import Exploitability
from baraha.exact.state_layers import StateLayers, too_many_histories
from baraha.exact.trees import fits_tree, strategy_on, tree_cost, tree_for
from baraha.exact.trials import acts_by_its_probabilities
from baraha.games import make_setup

_LOWER_BOUND = "`baraha exploit` for a lower bound"
_ASKING = 0.8  # about the fraction of the time on a tree that goes to the bot


def exploitability(
    game: str | Game | Setup, bot: Any, num_players: int | None = None, **options: Any
) -> Exploitability:
    """How much each seat could gain against a bot by its exact best response, which has perfect recall.

    Args:
        game: A small game, such as "1234-small" or "123pass-small". One that is too large is refused at once.
        bot: A name, a bot file, a mixture, a solution or an object, as long as it has `probabilities`. For an object
            whose `act` takes `history`, that is `probabilities(observations, masks, history)`, with one row at a time.
        num_players, options: The table, as for `env`.

    Returns:
        The result, with `exploitability`, `nash_conv` and `shortfall`, and by seat `gains` and `values`.
    """
    setup = make_setup(game, num_players, options)
    refuse_if_too_large(setup)
    return judge(make_bot(bot, setup, imports=True))


def has_quick_answer(setup: Setup) -> bool:
    """Whether a network without memory is judged here in seconds, so that each point of a learning curve can be."""
    cost = tree_cost(setup)
    return cost is not None and cost.is_quick


def refuse_if_too_large(setup: Setup) -> None:
    """Raise `NoExactAnswerError` if no bot at all can be judged at this table."""
    cost = tree_cost(setup)
    # A game's own tree is smaller than its histories, so where that is too large there is no need to count those.
    if why := (cost.too_large if cost else too_many_histories(setup)):
        smaller = setup.game.exact.load().smaller if setup.game.exact else "a smaller game"
        raise NoExactAnswerError(f"{why}; use {smaller}, or {_LOWER_BOUND}")


def refuse_if_unjudgeable(bot: Bot) -> None:
    """Raise `NoExactAnswerError` if `judge` would, without doing its work."""
    setup, policy = bot.setup, policy_of(bot)
    refuse_if_too_large(setup)
    has_tree = tree_cost(setup) is not None
    if has_tree and not fits_tree(policy) and (why := too_many_histories(setup)):
        raise NoExactAnswerError(
            f"bot {bot.name!r} has a memory or reads its history, so it needs whole private histories, and {why}; "
            f"use a bot that goes by its observation alone, or {_LOWER_BOUND}"
        )

    for user_bot in objects_in(policy):
        if not acts_by_its_probabilities(user_bot):
            raise NoExactAnswerError(
                f"bot {user_bot.name!r} does not act by its probabilities, so an exact answer would be for another "
                "policy; if its act takes the likeliest action, let its probabilities be 1 there"
            )


def judge(bot: Bot, quiet: bool = False) -> Exploitability:
    """The exact answer for a loaded bot, at the table that it was loaded for.

    Args:
        quiet: Show no progress bar, even in a terminal.

    Raises:
        NoExactAnswerError: If the table is too large for this bot, or the bot has no probabilities that it plays by.
    """
    refuse_if_unjudgeable(bot)
    setup, policy = bot.setup, policy_of(bot)
    has_tree = tree_cost(setup) is not None
    with progress_bar("Listing the game's states", quiet=quiet) as show:
        found = _on_tree(policy, show) if has_tree and fits_tree(policy) else _on_histories(policy, show)
    return Exploitability(setup, bot.name, found)


def _on_tree(policy: Policy, show: Bar) -> SeatValues:
    tree = tree_for(policy.bot.setup)
    strategy = strategy_on(tree, policy, lambda done: show("Asking the bot", advance=_ASKING * done))
    show("Finding the best responses")
    return tree.evaluate(strategy)


def _on_histories(policy: Policy, show: Bar) -> SeatValues:
    """The mean over the dealers, since play draws one. One stands for all where the bot cannot tell them apart.

    The built-in games' observations count seats from the observer. A history has their true numbers.
    """
    setup = policy.bot.setup
    may_tell = setup.game.exact is None or any(user_bot.reads_history for user_bot in objects_in(policy))
    dealers = range(setup.players) if may_tell else [0]

    def advance(done: float) -> None:
        show("Finding the best responses", advance=done / len(dealers))

    by_dealer = [evaluate_histories(StateLayers(setup, dealer), policy, advance) for dealer in dealers]
    return SeatValues(*np.mean(by_dealer, axis=0))
