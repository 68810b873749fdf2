"""The fixed bots: `random`, and those that a game defines. A `Seating` plays them in compiled code."""

from typing import Self

import numpy as np

from baraha.bots.bot import PolicyBot, State
from baraha.bots.context import Context
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions
from baraha.errors import BarahaError

RANDOM = "random"


def baselines_of(game: Game) -> dict[str, str]:
    """A line about each baseline, by name, in the order in which the kernels number them."""
    own = {name: baseline.about for name, baseline in game.yardsticks.items()}
    return {RANDOM: "Uniform over the legal actions", **own}


def main_baseline(game: Game) -> str:
    """The one that `search` plays hands out with, and that training scores against."""
    return next(iter(game.yardsticks), RANDOM)


def objection_of(name: str, setup: Setup) -> str | None:
    """Why a baseline cannot play at this table, if it cannot."""
    baseline = setup.game.yardsticks.get(name)
    return baseline.objection(setup.options) if baseline and baseline.objection else None


class BaselineBot(PolicyBot):
    """The baseline that is called `name`."""

    def __init__(self, name: str, setup: Setup, seed: int = 0, deterministic: bool = False) -> None:
        super().__init__(name, setup, seed, deterministic)
        self._kind = name  # A user may rename the bot.
        self.baseline_number = list(baselines_of(setup.game)).index(name)
        self._check_table(setup)

    def policy(self, decisions: Decisions, state: State, context: Context) -> tuple[np.ndarray, State]:
        probabilities = np.zeros(decisions.mask.shape, np.float32)
        self.setup.kernels.weigh_each(self.baseline_number, decisions.observation, decisions.mask, probabilities)
        return probabilities, state

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        self._check_table(setup)
        return super().at(setup, deterministic)

    def describe_policy(self) -> str:
        return self._kind

    def _check_table(self, setup: Setup) -> None:
        if reason := objection_of(self._kind, setup):
            raise BarahaError(f"bot {self._kind!r} cannot play here: {reason}")
