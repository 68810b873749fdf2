"""A yardstick's moves at many tables in one compiled loop, with no trip through Python between them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import count_bits, lowest_bit, without_lowest
from baraha.engine.chance import STRIDE, scramble, uniform
from baraha.engine.compiling import Compiler, rule
from baraha.engine.game import Game
from baraha.engine.kernels import kernels_for, random_action
from baraha.engine.table import ActionSet


@rule
def _lowest(actions: ActionSet) -> int:
    return lowest_bit(actions[0]) if actions[0] else 64 + lowest_bit(actions[1])


@rule
def _rest(actions: ActionSet) -> ActionSet:
    return without_lowest(actions[0]), actions[1] if actions[0] else without_lowest(actions[1])


@rule
def _weighted_action(legal: ActionSet, weights: Array, deterministic: bool, noise: Any) -> int:
    """One of the legal actions, by weight. If none has any, they are all alike."""
    total, chosen, left = 0.0, _lowest(legal), legal
    while left[0] | left[1]:
        action, left = _lowest(left), _rest(left)
        total += weights[action]
        chosen = action if weights[action] > weights[chosen] else chosen
    if deterministic or total == weights[chosen] > 0:
        return chosen
    if total == 0:
        return random_action(legal, noise)
    target, left = total * uniform(noise), legal
    while left[0] | left[1]:
        action, left = _lowest(left), _rest(left)
        target -= weights[action]
        if target < 0:
            return action
    return chosen


@functools.cache
def yardstick_kernel(game: Game, weigh: Callable[..., None]) -> Callable[..., int]:
    show, movers = kernels_for(game).show, kernels_for(game).movers
    legal_actions, play = game.rules.legal, game.rules.play
    simultaneous, num_actions = game.simultaneous, game.num_actions

    # The helper's name holds the hash of the engine and the rules.
    @Compiler(yardstick_kernel, [weigh], show.__qualname__).kernel
    def play_held_seats(
        tables: Array,
        held: Array,
        waiting: Array,
        chosen: Array,
        stream: Array,
        deterministic: bool,
        observation: Array,
        mask: Array,
        weights: Array,
    ) -> int:
        """Move until no table waits on a held seat, and count the decisions. The last three arrays are scratch."""
        made = 0
        for row in range(len(tables)):
            table = tables[row]
            while waiting[row] & held[row]:
                seat = lowest_bit(waiting[row] & held[row])
                legal = legal_actions(table, seat)
                action = _lowest(legal)
                if count_bits(legal[0]) + count_bits(legal[1]) > 1:
                    show(table, seat, observation, mask)
                    for index in range(num_actions):
                        weights[index] = np.float32(0)
                    weigh(observation, mask, weights)
                    stream[0] += STRIDE
                    action = _weighted_action(legal, weights, deterministic, scramble(stream[0]))
                chosen[row, seat if simultaneous else 0] = action
                made += 1
                waiting[row] &= ~(1 << seat)
                if waiting[row] == 0:
                    play(table, chosen[row])
                    waiting[row] = movers(table)
        return made

    return play_held_seats
