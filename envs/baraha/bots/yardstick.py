"""The fixed bots: `random`, and those that a game defines."""

import functools
from collections.abc import Callable

import numpy as np

from baraha.bots.bot import PolicyBot
from baraha.engine.compiling import Compiler, rule
from baraha.engine.game import Game, Yardstick


@rule
def _every_action(observation: np.ndarray, mask: np.ndarray, weights: np.ndarray) -> None:
    for action in range(len(weights)):
        weights[action] = 1


def yardsticks_of(game: Game) -> dict[str, Yardstick]:
    return {"random": Yardstick("Uniform over the legal actions", _every_action), **game.yardsticks}


class YardstickBot(PolicyBot):
    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        probabilities = np.zeros(masks.shape, np.float32)
        _compile(yardsticks_of(self.game)[self.name].weigh)(observations, masks, probabilities)
        return probabilities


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
