"""What a bot would do in a seat's place, for hints and for reviewing a replay."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from baraha.bots.bot import Bot


class Advice(NamedTuple):
    text: str
    probability: float
    action: int


def advise(bot: Bot, observation: np.ndarray, mask: np.ndarray, describe: Callable[[int], str]) -> list[Advice]:
    """Every legal move, likeliest first. Actions that `describe` words alike count as one move."""
    probabilities = bot.probabilities(observation[None], mask[None])[0].tolist()
    alike: dict[str, list[int]] = {}
    for action in np.flatnonzero(mask).tolist():
        alike.setdefault(describe(action), []).append(action)
    moves = [Advice(text, sum(probabilities[each] for each in same), same[0]) for text, same in alike.items()]
    return sorted(moves, key=lambda move: -move.probability)
