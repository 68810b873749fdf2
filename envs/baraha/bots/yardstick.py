"""The fixed bots: `random`, and those that a game defines."""

import functools
from collections.abc import Callable

import numpy as np

from baraha.bots.bot import PolicyBot
from baraha.bots.yardstick_play import yardstick_kernel
from baraha.engine.compiling import Compiler, rule
from baraha.engine.game import Game, Yardstick
from baraha.engine.tables import Tables


@rule
def _every_action(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    for action in range(len(weights)):
        weights[action] = 1


def yardsticks_of(game: Game) -> dict[str, Yardstick]:
    return {"random": Yardstick("Uniform over the legal actions", _every_action), **game.yardsticks}


def first_yardstick(game: Game) -> str:
    """The game's main fixed bot: search plays hands out with it, and training scores against it."""
    return next(iter(game.yardsticks), "random")


class YardstickBot(PolicyBot):
    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = np.zeros(masks.shape, np.float32)
        _compile(yardsticks_of(self.game)[self.name].weigh)(observations, masks, probabilities)
        return probabilities

    def _play_at(self, tables: Tables, held: np.ndarray) -> int:
        """Move until no table waits on the set of seats `held[t]`, and return the number of decisions."""
        game = self.game
        observation, mask = np.empty(game.observation.size, np.int8), np.empty(game.num_actions, np.int8)
        scratch = (observation, mask, np.empty(game.num_actions, np.float32))
        play = yardstick_kernel(game, yardsticks_of(game)[self.name].weigh)
        return play(tables.records, held, tables.waiting, tables.chosen, self._stream, self._deterministic, *scratch)


@functools.cache
def _compile(weigh: Callable[..., None]) -> Callable[..., None]:
    @Compiler(_compile, [weigh]).kernel
    def weigh_each(observations: np.ndarray, masks: np.ndarray, probabilities: np.ndarray) -> None:
        for row in range(len(masks)):
            mask, weights = masks[row], probabilities[row]
            weigh(observations[row], mask, weights)
            total = np.float32(0)
            for action in range(len(mask)):
                if mask[action]:
                    total += weights[action]
            if total == 0:  # None of its choices is legal, as after the end of a hand.
                for action in range(len(mask)):
                    weights[action] = 1
                    total += np.float32(mask[action] != 0)
            for action in range(len(mask)):
                weights[action] = weights[action] / total if mask[action] else 0

    return weigh_each
