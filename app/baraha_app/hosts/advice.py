"""What bots think of a position, in a player's words. Actions that are worded alike count as one move."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from baraha.bots.lookahead import LookaheadBot


class Choice(NamedTuple):
    text: str
    probability: float
    action: int


class Advice(NamedTuple):
    text: str
    probability: float  # that the expert makes the move
    action: int
    chance: float  # of the best end that there is: to win, or to be safe
    loss: float  # of that chance, beside the expert's own move
    margin: float  # of the loss, at 95%


def choices(probabilities: Sequence[float], mask: np.ndarray, describe: Callable[[int], str]) -> list[Choice]:
    """Every legal move, likeliest first."""
    alike: dict[str, list[int]] = {}
    for action in np.flatnonzero(mask).tolist():
        alike.setdefault(describe(action), []).append(action)
    moves = [Choice(text, float(sum(probabilities[each] for each in same)), same[0]) for text, same in alike.items()]
    return sorted(moves, key=lambda move: -move.probability)


def advise(
    expert: LookaheadBot,
    observation: np.ndarray,
    mask: np.ndarray,
    describe: Callable[[int], str],
    rewards: tuple[float, float],
) -> list[Advice]:
    """Every legal move: the expert's own, and then the others by their chance. `rewards` are the worst and the best."""
    estimates = {each.action: each for each in expert.estimates({"observation": observation, "action_mask": mask})}
    probabilities = [estimates[action].probability if mask[action] else 0 for action in range(len(mask))]
    moves, (worst, best) = choices(probabilities, mask, describe), rewards
    own, advice = estimates[moves[0].action], []
    for move in moves:
        found = estimates[move.action]
        chance = min(1.0, max(0.0, (found.reward - worst) / (best - worst)))
        error = 0.0 if found is own else float(np.hypot(found.loss_error, own.loss_error))
        advice.append(Advice(*move, chance, (found.loss - own.loss) / (best - worst), 1.96 * error / (best - worst)))
    return [advice[0], *sorted(advice[1:], key=lambda move: move.loss)]
