"""Discounted CFR (Brown and Sandholm 2019), with alternating updates, on a game's own tree.

After iteration t, positive regrets are multiplied by t^alpha / (t^alpha + 1), negative ones by 1/2 (which is beta = 0),
and the sum behind the average policy by (t / (t + 1))^gamma.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from baraha.engine.exact_tree import SolvableTree, TreePolicy

_ALPHA, _GAMMA = 1.5, 2
_CHECK_EVERY = 5  # iterations
_PATIENCE = 100  # the fewest iterations without progress after which to give up
# Without the history CFR need not converge, so only a fall to this fraction of the best so far counts as progress.
_PROGRESS = 0.98


class Solved(NamedTuple):
    policy: TreePolicy  # the least exploitable of the average policies
    exploitability: float
    iterations: int


def discounted_cfr(tree: SolvableTree, tolerance: float, by_history: bool, report: Callable[[float], None]) -> Solved:
    """Iterate until the exploitability is at most `tolerance`, or stops falling. `report` is told it at each check."""
    regrets, visits = tree.zeros(by_history), tree.zeros(by_history)
    best_policy, least = tree.proportional(visits, by_history), math.inf
    iteration = progressed_at = 0
    while least > tolerance and iteration - progressed_at < max(_PATIENCE, progressed_at):
        for _ in range(_CHECK_EVERY):
            iteration += 1
            for seat in (0, 1):
                tree.accumulate(tree.proportional(regrets, by_history), seat, regrets, visits)
            regrets *= np.where(regrets > 0, np.float32(1 - 1 / (iteration**_ALPHA + 1)), np.float32(0.5))
            visits *= (iteration / (iteration + 1)) ** _GAMMA

        average = tree.proportional(visits, by_history)
        # The two values add up to 0, so the mean of the best responses is the mean gain.
        exploitability = max(0.0, float(tree.evaluate(average).best_responses.mean()))
        if exploitability < least * (1 if by_history else _PROGRESS):
            progressed_at = iteration
        if exploitability < least:
            best_policy, least = average, exploitability
        report(least)
    return Solved(best_policy, least, iteration)
