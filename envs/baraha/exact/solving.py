"""`solve`: an equilibrium of a short deck, as a bot."""

import math
import os
from typing import Any, cast

from baraha.arguments import real_number, true_or_false
from baraha.bots.tabular import TabularBot
from baraha.display import progress_bar
from baraha.engine.exact_tree import SolvableTree, SolvableTreeBuilder
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.exact.cfr import discounted_cfr
from baraha.exact.policies import NoExactAnswerError
from baraha.exact.results import Solution
from baraha.exact.trees import tree_cost, tree_for
from baraha.files import check_new_files, user_path
from baraha.games import make_setup


def solve(
    game: str | Game | Setup,
    num_players: int | None = None,
    *,
    tolerance: float = 0.001,
    observations_only: bool = False,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Solution:
    """Find an equilibrium of a short deck at two seats, by discounted CFR. This is `baraha solve`.

    Args:
        game: Such as "1234-small". One that is too large is refused at once.
        tolerance: The exploitability at which to stop.
        observations_only: Look for the best policy of the observation alone, as a bot file is. There may be none
            within the tolerance, so this also stops when it no longer improves.
        out: A file in which to save the solution.
        overwrite: Replace `out` if it exists. Without this, such a file is refused before any work.
        num_players, options: The table, as for `env`.

    Returns:
        The first mover's `value`, the `exploitability` reached, and a `bot`, which reads the seat's history.
    """
    setup = make_setup(game, num_players, options)
    tolerance = real_number("tolerance", tolerance, 1e-6, 1)
    by_history = not true_or_false("observations_only", observations_only)
    overwrite = true_or_false("overwrite", overwrite)
    if out is not None:
        check_new_files(user_path(out), overwrite=overwrite)
    _refuse_if_unsolvable(setup)

    with progress_bar("Listing the game's states") as show:
        tree = cast(SolvableTree, tree_for(setup))

        def report(exploitability: float) -> None:
            done = 1 if exploitability <= tolerance else math.log(exploitability) / math.log(tolerance)
            show(f"Exploitability {exploitability:.5f}", completed=done)

        solved = discounted_cfr(tree, tolerance, by_history, report)
        bot = TabularBot("solution", setup, tree.to_table(solved.policy), by_history)

    # The game's value lies between what the first mover's best response earns and what the second's concedes.
    first, second = tree.evaluate(solved.policy).best_responses
    solution = Solution(float(first - second) / 2, solved.exploitability, solved.iterations, bot)
    if out is not None:
        solution.save(out, overwrite=overwrite)
    return solution


def _refuse_if_unsolvable(setup: Setup) -> None:
    builder = setup.game.exact.load() if setup.game.exact else None
    if not isinstance(builder, SolvableTreeBuilder) or (cost := tree_cost(setup)) is None:
        raise BarahaError(
            "solve takes a short deck of 1234 at two seats, such as 1234-small; for others, see baraha.openspiel"
        )
    if cost.too_large:
        raise NoExactAnswerError(f"{cost.too_large}; solve {builder.smaller}, or train a bot")
