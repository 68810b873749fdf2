"""What bots think of a position, in a player's words. Actions that are worded alike count as one move."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from baraha.bots.lookahead import Estimate, LookaheadBot

_Z_95 = 1.96
_LEAST_DIFFERENCE = 0.01  # between two chances, below which it would not show in whole percentages


class Choice(NamedTuple):
    text: str
    probability: float
    action: int


class Advice(NamedTuple):
    """One legal move, beside the move that is advised.

    Attributes:
        standing: "best" for the advised move, "equal" if the play-outs cannot tell this one from it, or "worse".
        percent: The chance of the best result that there is, to win or to be safe. Equal moves have the best one's.
    """

    text: str
    action: int
    standing: Literal["best", "equal", "worse"]
    percent: int

    def view(self) -> dict[str, Any]:
        return {"text": self.text, "standing": self.standing, "percent": self.percent}


def choices(probabilities: np.ndarray, mask: np.ndarray, describe: Callable[[int], str]) -> list[Choice]:
    """Every legal move, likeliest first. `probabilities` and `mask` are [A]."""
    alike: dict[str, list[int]] = {}
    for action in np.flatnonzero(mask).tolist():
        alike.setdefault(describe(action), []).append(action)
    moves = [Choice(text, float(probabilities[actions].sum()), actions[0]) for text, actions in alike.items()]
    return sorted(moves, key=lambda move: -move.probability)


def advise(
    expert: LookaheadBot,
    observation: np.ndarray,
    mask: np.ndarray,
    describe: Callable[[int], str],
    reward_range: tuple[float, float],
) -> list[Advice]:
    """Every legal move: the advised one, then those that are as good, and then the rest from better to worse.

    The figures agree with that order. Play-outs are noisy, so a move gets a figure of its own only where it falls short
    of the advised one by more than the 95% error of the difference.
    """
    found = expert.estimates({"observation": observation, "action_mask": mask})
    estimates = {estimate.action: estimate for estimate in found}
    probabilities = np.zeros(len(mask))
    probabilities[list(estimates)] = [estimate.probability for estimate in found]
    moves = choices(probabilities, mask, describe)
    worst_reward, best_reward = reward_range
    span = best_reward - worst_reward

    def shortfall(move: Choice, other: Choice) -> float:
        return _clear_shortfall(estimates[move.action], estimates[other.action], span)

    # The expert's own choice stands, unless another move is clearly better.
    best = max(moves, key=lambda move: shortfall(moves[0], move))
    shortfalls = {move: shortfall(move, best) for move in moves}

    # The level comes from other play-outs than the differences do. No move can cost more than the whole chance.
    chance = (estimates[best.action].reward - worst_reward) / span
    percent = round(100 * min(1.0, max(chance, *shortfalls.values())))
    advice = [Advice(best.text, best.action, "best", percent)]
    for move in sorted(moves, key=lambda move: (shortfalls[move], estimates[move.action].loss)):
        if move is not best:
            own_percent = max(0, percent - round(100 * shortfalls[move]))
            advice.append(Advice(move.text, move.action, "worse" if own_percent < percent else "equal", own_percent))
    return advice


def _clear_shortfall(move: Estimate, other: Estimate, span: float) -> float:
    """How much less chance one move leaves than the other, or 0 if that is within the play-outs' error."""
    difference = (move.loss - other.loss) / span
    margin = _Z_95 * math.hypot(move.loss_error, other.loss_error) / span
    return difference if difference > max(margin, _LEAST_DIFFERENCE) else 0.0
