"""What `exploitability` and `solve` give."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from baraha.bots.tabular import TabularBot
from baraha.display import Grid, Shown
from baraha.engine.exact_tree import SeatValues
from baraha.engine.setup import Setup

# Of the dicts that `to_dict` gives and that commands print as JSON. Version 2 added `shortfall` and `value`.
RESULTS_VERSION = 2


class Exploitability(Shown):
    """The exact result for one bot. Seats are counted from the first to move.

    Attributes:
        values: Each seat's mean reward, with the bot in every seat.
        best_responses: Each seat's mean reward if it plays its best response, and the bot plays the others.
        gains: `best_responses - values`, for each seat.
        nash_conv: The sum of the gains.
        exploitability: The mean of the gains, as in OpenSpiel. It is 0 only at a Nash equilibrium.
        value: The mean of the values. It is 0 in a zero-sum game.
        shortfall: `exploitability - value`. It ranks bots in 1-2-3 Pass, where one that never lets a round end is hard
            to exploit but earns about -1. In a zero-sum game it equals the exploitability.
        best_response_share: The best response's fraction of the wins in 1234, or of the rounds in which it is not safe
            in 1-2-3 Pass, averaged over the seats.
    """

    def __init__(self, setup: Setup, bot: str, found: SeatValues) -> None:
        self._setup, self._bot = setup, bot
        self.values: tuple[float, ...] = tuple(found.values.tolist())
        self.best_responses: tuple[float, ...] = tuple(found.best_responses.tolist())
        self.gains: tuple[float, ...] = tuple((found.best_responses - found.values).clip(min=0).tolist())
        self.nash_conv = sum(self.gains)
        self.exploitability = self.nash_conv / setup.players
        self.value = round(float(np.mean(found.values)), 12) + 0.0  # so that a zero sum is not shown as -1e-17
        self.shortfall = self.exploitability - self.value
        self.best_response_share = float(np.mean(found.shares))

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, with the `game`, `players`, `options`, `bot` and the format's `version`.

        The version is 2. Version 1 had no `value` and no `shortfall`.
        """
        return _about(self._setup) | {
            "bot": self._bot,
            "shortfall": self.shortfall,
            "value": self.value,
            "exploitability": self.exploitability,
            "nash_conv": self.nash_conv,
            "gains": list(self.gains),
            "values": list(self.values),
            "best_responses": list(self.best_responses),
        }

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict for each seat, as `pandas.DataFrame` takes them."""
        return [
            {"seat": seat, "value": self.values[seat], "best_response": self.best_responses[seat], "gain": gain}
            for seat, gain in enumerate(self.gains)
        ]

    def _parts(self) -> Iterator[str | Grid]:
        title = f"{self._bot} in {self._setup.title}, {self._setup.players} players"
        if abs(self.value) < 1e-6:
            yield f"{title}: exploitability {self.exploitability:.6f}, NashConv {self.nash_conv:.6f}"
        else:
            yield f"{title}: shortfall {self.shortfall:.6f} (gain {self.exploitability:.6f}, value {self.value:+.6f})"
        rows = [
            [str(row["seat"] + 1), *(f"{row[name]:+z.6f}" for name in ("value", "best_response", "gain"))]
            for row in self.rows()
        ]
        first_heading = "Seat" if self._setup.game.simultaneous else "Seat, in turn order"
        yield Grid([first_heading, "Its own reward", "Best response", "Gain"], rows)


@dataclass(frozen=True, repr=False)
class Solution(Shown):
    """An approximate equilibrium.

    Attributes:
        value: The first mover's expected reward.
        exploitability: The exploitability that was reached.
        iterations: How many iterations that took.
        bot: A bot that plays the solution.
    """

    value: float
    exploitability: float
    iterations: int
    bot: TabularBot

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the bot as a file, such as solution.npz, which serves wherever a bot is named.

        A file that exists is refused, unless `overwrite` is true.
        """
        self.bot.save(path, overwrite=overwrite)

    def to_dict(self) -> dict[str, Any]:
        """What `baraha solve --json` prints."""
        figures = {"value": self.value, "exploitability": self.exploitability, "iterations": self.iterations}
        return _about(self.bot.setup) | figures

    def _parts(self) -> Iterator[str]:
        yield f"{self.bot.setup.title}, after {self.iterations:,} iterations:"
        yield f"The first mover's value: {self.value:+z.5f}"
        yield f"The solution's exploitability: {self.exploitability:.6f}"


def _about(setup: Setup) -> dict[str, Any]:
    return {
        "version": RESULTS_VERSION,
        "game": setup.game.id,
        "players": setup.players,
        "options": setup.stored_options,
    }
