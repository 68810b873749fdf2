"""Policies on a game's public tree: a bot's, and an equilibrium by discounted CFR (Brown and Sandholm 2019).

A policy is an array of probabilities, by entry or by node. `games/thai_1234/public_tree.py` says what those are.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray as Array

from baraha.bots.tabular import PolicyTable, TabularBot
from baraha.engine.chance import hash_rows
from baraha.engine.compiling import kernel
from baraha.exact.policies import Policy

# Discounted CFR's alpha and gamma. Its beta is 0, so negative regrets are halved.
_ALPHA, _GAMMA = 1.5, 2
_CHECK_EVERY, _PATIENCE = 5, 100


def fits_public_tree(policy: Policy) -> bool:
    """Whether the public history and the hand are all that its play depends on, or it is a mixture of such."""
    if members := getattr(policy, "members", None):
        return all(map(fits_public_tree, members))
    return isinstance(policy.bot, TabularBot) or not (policy.remembers or policy.reads_history)


def on_public_tree(tree: Any, policy: Any, advance: Callable[[float], None]) -> Array:
    if members := getattr(policy, "members", None):
        # To the other seat, a mixture is the policy that reaches each hand as often as its members do together.
        total = np.zeros(tree.tree_size, np.float32)
        for member, weight in zip(members, policy.weights, strict=True):
            own = on_public_tree(tree, member, lambda share: advance(share / len(members)))
            tree.walk(own, visits=(visits := np.zeros_like(total)))
            total += weight * visits
        return _normalised(total, _firsts(tree, total))
    probabilities = np.ones(tree.tree_size if policy.reads_history else len(tree.is_first), np.float32)
    if policy.reads_history:
        (keys, starts), table = _decisions(tree, probabilities), policy.bot.table
        sizes = np.diff(firsts := np.flatnonzero(_firsts(tree, probabilities)), append=len(probabilities))[
            np.searchsorted(firsts, starts)
        ]
        probabilities[_runs(starts, sizes)] = table.probabilities[_runs(table.starts_of(keys), sizes)]
        return _normalised(probabilities, _firsts(tree, probabilities), policy.bot.deterministic)
    probabilities = probabilities.astype(float)
    for starts, observations, masks in tree.observations():
        probabilities[_runs(starts, masks.sum(axis=1))] = policy.decide(observations, masks, [], [])[0][masks != 0]
        advance(float(np.ptp(starts)) / len(probabilities) if len(starts) else 1)
    return probabilities


def _runs(starts: Array, sizes: Array) -> Array:
    """`sizes[i]` indices from each `starts[i]`."""
    return np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)


def solve(
    tree: Any, tolerance: float, by_entry: bool, show: Callable[[float, float], None]
) -> tuple[Array, float, int]:
    """The average policy, its exploitability, and the iterations made. `show` gets the share done and the second."""
    regrets, visits = np.zeros((2, len(tree.is_first) if by_entry else tree.tree_size), np.float32)
    firsts, best, gap, found_at = _firsts(tree, regrets), regrets, math.inf, 0
    for iteration in itertools.count(1):
        for seat in (0, 1):
            tree.walk(_normalised(regrets, firsts), seat=seat, regrets=regrets, visits=visits)
        regrets *= np.where(regrets > 0, np.float32(1 - 1 / (iteration**_ALPHA + 1)), np.float32(0.5))
        visits *= (iteration / (iteration + 1)) ** _GAMMA
        if iteration % _CHECK_EVERY == 0:
            average = _normalised(visits, firsts)
            if (now := max(0.0, float(tree.walk(average)[0].mean()))) < gap:
                best, gap, found_at = average, now, iteration if now < 0.98 * gap or not by_entry else found_at
            if gap <= tolerance or iteration - found_at >= max(_PATIENCE, found_at):
                return best, gap, iteration
            show(min(1, math.log(gap) / math.log(tolerance)) if gap < 1 else 0, gap)
    raise AssertionError


def as_table(tree: Any, policy: Array) -> PolicyTable:
    keys, starts = _decisions(tree, policy)
    order = np.argsort(keys)
    return PolicyTable(keys[order], starts[order].astype(np.int32), policy)


def _firsts(tree: Any, policy: Array) -> Array:
    """Where each hand's actions begin."""
    return tree.is_first if len(policy) == len(tree.is_first) else tree.is_first[tree.nodes[0]]


def _decisions(tree: Any, policy: Array) -> tuple[Array, Array]:
    """The key and the first index of each decision that has a choice."""
    firsts = _firsts(tree, policy)
    starts = np.flatnonzero(firsts & ~np.append(firsts[1:], True))
    if len(policy) == len(tree.is_first):
        return np.concatenate([hash_rows(observations) for _, observations, _ in tree.observations()]), starts
    return tree.nodes[1][starts], starts


def _normalised(weights: Array, firsts: Array, deterministic: bool = False) -> Array:
    policy = np.empty_like(weights)
    _match(weights, firsts, deterministic, policy)
    return policy


@kernel
def _match(weights: Array, firsts: Array, deterministic: bool, policy: Array) -> None:
    """Each hand's actions in proportion to their weights above 0, or evenly if there are none."""
    start, total, likeliest = 0, 0.0, 0
    for index in range(len(weights)):
        total += max(weights[index], 0)
        likeliest = index if weights[index] > weights[likeliest] else likeliest
        if index + 1 == len(weights) or firsts[index + 1]:
            for each in range(start, index + 1):
                share = max(weights[each], 0) / total if total > 1e-30 else 1 / (index + 1 - start)
                policy[each] = each == likeliest if deterministic else share
            start = likeliest = index + 1
            total = 0.0
