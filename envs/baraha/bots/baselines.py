"""The fixed bots: `random`, and those that a game defines. A `Seating` plays them in compiled code."""

from typing import Self

import numpy as np

from baraha.bots.bot import Player, PolicyBot, Refuse
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import BarahaError

RANDOM = "random"


def baselines_of(game: Game) -> dict[str, str]:
    """A line about each, by name, in the order in which the kernels number them."""
    return {RANDOM: "Uniform over the legal actions", **{name: each.about for name, each in game.yardsticks.items()}}


def main_baseline(game: Game) -> str:
    """The one that `search` plays hands out with, and that training scores against."""
    return next(iter(game.yardsticks), RANDOM)


def objection_of(name: str, setup: Setup) -> str | None:
    """Why a baseline cannot play at this table, if it cannot."""
    baseline = setup.game.yardsticks.get(name)
    return baseline.objection(setup.options) if baseline and baseline.objection else None


class BaselineBot(PolicyBot):
    def __init__(self, name: str, setup: Setup, seed: int = 0, deterministic: bool = False) -> None:
        if reason := objection_of(name, setup):
            raise BarahaError(f"bot {name!r} cannot play here: {reason}")
        super().__init__(name, setup, seed, deterministic)
        self._kind = name
        self._number = [*setup.game.yardsticks].index(name) + 1 if name in setup.game.yardsticks else 0

    def _at(self, setup: Setup) -> Self:
        BaselineBot(self._kind, setup)
        return super()._at(setup)

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = np.zeros(masks.shape, np.float32)
        self._setup.kernels.weigh_each(self._number, observations, masks, probabilities)
        return probabilities

    def _player(self, tables: Tables, refuse: Refuse) -> Player:
        player = Player(self)
        player.way = (self._number, self._deterministic)
        return player
