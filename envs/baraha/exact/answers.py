"""`exploitability` and `solve`: choosing a walk, refusing what is too large, and the results."""

import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from baraha.arguments import real_number, true_or_false
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.bots.tabular import TabularBot
from baraha.display import Grid, Shown, progress_bar
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.exact import cfr
from baraha.exact.histories import MOST_DEALS, HistoryTree, estimate_histories
from baraha.exact.policies import NoExactAnswerError, policy_of
from baraha.files import check_new_files, user_path
from baraha.games import make_setup

RESULTS_VERSION = 1
MOST_DECISIONS, MOST_HISTORIES = 40_000_000, 150_000_000
# Trees of up to this many decisions are kept between calls, and judged at each point of a learning curve.
QUICK_DECISIONS = 1_500_000


class Exploitability(Shown):
    """What `exploitability` gives. Seats are counted from the first to move.

    Attributes:
        values: Each seat's mean reward, with the bot in every seat.
        best_responses: Each seat's mean reward if it plays its best response, and the bot holds the others.
        gains: The second less the first.
        nash_conv: The sum of the gains.
        exploitability: Their mean, as in OpenSpiel. It is 0 just at an equilibrium.
    """

    def __init__(self, setup: Setup, bot: str, best: np.ndarray, own: np.ndarray, shares: np.ndarray) -> None:
        self._share = float(shares.mean())  # of the best responses
        self.values, self.best_responses = tuple(own.tolist()), tuple(best.tolist())
        self.gains = tuple((best - own).clip(min=0).tolist())
        self.nash_conv = sum(self.gains)
        self.exploitability = self.nash_conv / setup.players
        self._about, self._title = _about(setup) | {"bot": bot}, f"{bot} in {setup.title}, {setup.players} players"

    def to_dict(self) -> dict[str, Any]:
        """The same as plain values, with the game and the bot."""
        by_seat = {name: list(getattr(self, name)) for name in ("gains", "values", "best_responses")}
        return self._about | {"exploitability": self.exploitability, "nash_conv": self.nash_conv} | by_seat

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each seat, as `pandas.DataFrame` takes them."""
        by_seat = enumerate(zip(self.values, self.best_responses, self.gains, strict=True))
        return [
            {"seat": seat, "value": own, "best_response": best, "gain": gain} for seat, (own, best, gain) in by_seat
        ]

    def _parts(self) -> Iterator[str | Grid]:
        yield f"{self._title}: exploitability {self.exploitability:.6f}, NashConv {self.nash_conv:.6f}"
        rows = [[str(seat + 1), *(f"{each:+z.6f}" for each in rest)] for seat, *rest in map(dict.values, self.rows())]
        yield Grid(["Seat, in turn order", "Its own reward", "Best response", "Gain"], rows)


@dataclass(frozen=True, repr=False)
class Solution(Shown):
    """What `solve` gives: the first mover's `value`, a `bot` that plays the solution, and its `exploitability`."""

    value: float
    exploitability: float
    iterations: int
    bot: TabularBot

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the bot as a new file, such as solution.npz, which serves wherever a bot is named."""
        self.bot.save(path)

    def to_dict(self) -> dict[str, Any]:
        """What `baraha solve --json` prints."""
        figures = {"value": self.value, "exploitability": self.exploitability, "iterations": self.iterations}
        return _about(self.bot.setup) | figures

    def _parts(self) -> Iterator[str]:
        yield f"{self.bot.setup.title}, after {self.iterations:,} iterations:"
        yield f"The first mover's value: {self.value:+z.5f}"
        yield f"The solution's exploitability: {self.exploitability:.6f}"


def exploitability(
    game: str | Game | Setup, bot: Any, num_players: int | None = None, **options: Any
) -> Exploitability:
    """How much each seat could gain against a bot by its exact best response, which has perfect recall.

    Args:
        game: A small game, such as "1234-small". One that is too large is refused at once.
        bot: A name, a bot file, a mixture, a solution or an object, as long as it has `probabilities`. For an object
            whose `act` takes `history`, that is `probabilities(observations, masks, history)`, with one row at a time.
        num_players, options: The table, as for `env`.

    Returns:
        The result, with `exploitability`, `nash_conv`, and by seat `gains` and `values`.
    """
    setup = make_setup(game, num_players, options)
    refuse_if_too_large(setup)
    return judge(make_bot(bot, setup, imports=True))


def refuse_if_too_large(setup: Setup) -> None:
    if (decisions := decisions_in(setup)) > MOST_DECISIONS:
        _refuse_if_too_many_histories(setup, decisions)


def judge(bot: Bot, quiet: bool = False) -> Exploitability:
    setup, policy = bot.setup, policy_of(bot)
    if (decisions := decisions_in(setup)) <= MOST_DECISIONS and cfr.fits_public_tree(policy):
        with progress_bar("Listing the game's states", quiet=quiet) as show:
            tree = public_tree(setup)
            probabilities = cfr.on_public_tree(tree, policy, lambda share: show("Asking the bot", advance=0.8 * share))
            show("Finding the best responses")
            best, own = tree.walk(probabilities)
            return Exploitability(setup, bot.name, best, own, (best + 1) / 2)  # Two seats share one win.
    _refuse_if_too_many_histories(setup, decisions)
    with progress_bar("Listing the game's states", quiet=quiet) as show:
        histories = HistoryTree(setup)
        values = histories.judge(policy, lambda share: show("Finding the best responses", advance=share))
    return Exploitability(setup, bot.name, *(np.roll(each, -histories.first_mover) for each in values))


def solve(
    game: str | Game | Setup,
    num_players: int | None = None,
    *,
    tolerance: float = 0.001,
    observations_only: bool = False,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Solution:
    """Find an equilibrium of a short deck at two seats, by discounted CFR. This is `baraha solve`.

    Args:
        game: Such as "1234-small". One that is too large is refused at once.
        tolerance: The exploitability at which to stop.
        observations_only: Look for the best policy of the observation alone, as a bot file is. There may be none
            within the tolerance, so this also stops when it no longer improves.
        out: A new file in which to save the solution.
        num_players, options: The table, as for `env`.

    Returns:
        The first mover's `value`, the `exploitability` reached, and a `bot`, which reads the seat's history.
    """
    setup = make_setup(game, num_players, options)
    tolerance, plain = (
        real_number("tolerance", tolerance, 1e-6, 1),
        true_or_false("observations_only", observations_only),
    )
    if out is not None:
        check_new_files(user_path(out))
    if setup.game.exact is None or setup.players != 2:
        raise BarahaError(
            "solve takes a short deck of 1234 at two seats, such as 1234-small; for others, see baraha.openspiel"
        )
    if (decisions := decisions_in(setup)) > MOST_DECISIONS:
        why = _too_large(setup, setup.game.exact.load().estimate_decisions(setup), "decisions", MOST_DECISIONS)
        raise NoExactAnswerError(f"{why}; solve 1234-medium, or train a bot")
    with progress_bar(f"Listing about {decisions:,.0f} decisions") as show:
        tree = public_tree(setup)
        policy, gap, iterations = cfr.solve(
            tree, tolerance, plain, lambda done, gap: show(f"Exploitability {gap:.5f}", completed=done)
        )
        bot = TabularBot("solution", setup, cfr.as_table(tree, policy), not plain)
    highest, lowest = tree.walk(policy)[0] * [1, -1]  # The game's value lies between the two best responses.
    solution = Solution(float(highest + lowest) / 2, gap, iterations, bot)
    if out is not None:
        solution.save(out)
    return solution


def decisions_in(setup: Setup) -> float:
    """About how many the game's public tree has. Infinite if it has no such tree."""
    module = setup.game.exact.load() if setup.game.exact and setup.players == 2 else None
    return _remembered(module.estimate_decisions, setup) if module and len(setup.faces) <= module.MOST_CARDS else np.inf


def public_tree(setup: Setup) -> Any:
    assert setup.game.exact is not None
    make = setup.game.exact.load().PublicTree
    return _remembered(make, setup) if decisions_in(setup) <= QUICK_DECISIONS else make(setup)


def _remembered(make: Callable[[Setup], Any], setup: Setup) -> Any:
    return _made(make, setup.game, setup.players, setup.options)


@functools.lru_cache(16)
def _made(make: Callable[[Setup], Any], game: Game, players: int, options: Any) -> Any:
    return make(Setup(game, players, vars(options)))


def _refuse_if_too_many_histories(setup: Setup, decisions: float) -> None:
    size, unit = estimate_histories(setup)
    if unit == "histories" and size <= MOST_HISTORIES:
        return
    if decisions <= MOST_DECISIONS:
        why = f"this bot needs whole private histories, and {_too_large(setup, size, unit, MOST_HISTORIES)}"
        raise NoExactAnswerError(f"{why}; use a smaller deck, or `baraha exploit` for a lower bound")
    if (
        setup.game.exact
        and setup.players == 2
        and (decisions := setup.game.exact.load().estimate_decisions(setup)) > MOST_DECISIONS
    ):
        why = _too_large(setup, decisions, "decisions", MOST_DECISIONS)
    else:
        why = _too_large(setup, size, unit, MOST_HISTORIES if unit == "histories" else MOST_DEALS)
    raise NoExactAnswerError(f"{why}; use a short deck such as 1234-medium, or `baraha exploit` for a lower bound")


def _too_large(setup: Setup, size: float, unit: str, most: int) -> str:
    return (
        f"{setup.title} at {setup.players} seats has about {size:.0e} {unit}, and an exact answer takes up to {most:,}"
    )


def _about(setup: Setup) -> dict[str, Any]:
    return {
        "version": RESULTS_VERSION,
        "game": setup.game.id,
        "players": setup.players,
        "options": setup.stored_options,
    }
