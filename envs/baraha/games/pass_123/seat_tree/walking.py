"""Values and best responses over one seat's information states.

A seat meets the others only through the ranks that it receives and passes. So all that the table needs to know of its
policy, after t passes, is one matrix for each first hand h and each role g in the next beat:

    reach[g, h][r, p] = P(it passes the sequence p, sees no set earlier, and has the role g | it receives r)

What one seat passes, the next receives, so the product of the other seats' matrices gives the probability that a
sequence p, sent round the table, is answered by r. Summed over the deals and weighted by the rewards, that is

    payoff[g, h][r, p] = sum over the others' hands and roles of P(deal) * reward(roles) * (reach @ ... @ reach)[p, r]

The policy's value is the sum of reach * payoff over all layers. A best response maximises it, from the last layer back.
"""

import functools
import itertools
import math
import operator
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from baraha.engine.exact_tree import Advance, ObservationPolicy, SeatValues
from baraha.engine.history import as_table
from baraha.engine.setup import Setup
from baraha.games.pass_123.race import loss_probabilities
from baraha.games.pass_123.seat_tree.building import (
    ROWS_AT_A_TIME,
    SUITS,
    Layer,
    build_layers,
    first_hands,
    observations_of,
)
from baraha.games.pass_123.table import HAND_DOWN, HAND_SIZE, NUM_ACTIONS

# A seat's role in a beat, which is all that a race asks of it. The first two are in the order of the actions.
LOOKS, WATCHES, HAS_SET = ROLES = range(3)

Reach = list[np.ndarray]  # for each layer, float64 [role, first hand, received sequence, passed sequence]


class BestResponse(NamedTuple):
    reward: float
    actions: list[np.ndarray]  # for each layer, int8 [N]: the action in each information state


class _Seats(NamedTuple):
    """All that the rest of the table needs to know of some neighbouring seats, beside what they receive and pass."""

    held: tuple[int, ...]  # the copies of each rank that they were dealt together
    roles: tuple[int, ...]  # ascending, since a race does not ask who sits where


class SeatTree:
    """The `ExactTree` of a short round. All seats are alike, so the information states of one serve for all."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.layers = build_layers(setup)
        self._gazes = 2 if setup.stored_options["attention"] else 1
        self._hands = first_hands(setup.players)
        self._reward = functools.cache(functools.partial(_reward, setup))

    def strategy(self, policy: ObservationPolicy, advance: Advance) -> Reach:
        """The matrices of a policy. It is asked once about each distinct observation."""
        observations = sum(len(layer.examples) for layer in self.layers)
        matrices = []
        reach = np.ones(len(self._hands))  # the seat's own probability of its actions so far, for each state
        for number, layer in enumerate(self.layers):
            probabilities = self._ask(policy, layer, lambda rows: advance(rows / observations))
            by_role = np.add.reduceat(probabilities, [0, HAND_SIZE, HAND_DOWN], axis=1)
            sequences = self.setup.players**number
            summed = [(reach * by_role[layer.observation_of, role]) @ layer.compatible for role in ROLES]
            matrices.append(np.reshape(summed, (len(ROLES), len(self._hands), sequences, sequences)))
            if number + 1 < len(self.layers):
                following = self.layers[number + 1].histories
                by_choice = _by_choice(layer, probabilities)
                reach = reach[following.parent] * by_choice[following.parent, following.actions[:, -1]]
        return matrices

    def mix(self, strategies: Iterable[tuple[float, Reach]]) -> Reach:
        """Each seat draws its member by itself, so a mixture's matrices are the weighted sum of its members'."""
        total: Reach = [np.zeros(()) for _ in self.layers]
        for weight, matrices in strategies:
            total = [so_far + weight * matrix for so_far, matrix in zip(total, matrices, strict=True)]
        return total

    def evaluate(self, strategy: Reach) -> SeatValues:
        payoffs = self.payoffs(strategy)
        value = sum(float(np.vdot(reach, payoff)) for reach, payoff in zip(strategy, payoffs, strict=True))
        best = self.best_response(payoffs).reward
        players = self.setup.players
        not_safe = (1 - best * (players - 1)) / players  # A seat gets -1 if it is not safe, and else 1 / (players - 1).
        return SeatValues(*(np.full(players, figure) for figure in (best, value, not_safe)))

    def payoffs(self, strategy: Reach) -> list[np.ndarray]:
        """For each layer, the `payoff` of the module's equation, shaped as `Reach` is."""
        return [self._payoff(reach, at_limit=reach is strategy[-1]) for reach in strategy]

    def best_response(self, payoffs: list[np.ndarray]) -> BestResponse:
        """Values here are counterfactual: weighted by the probability of the deal and of the others' actions."""
        actions = []
        values = np.zeros(0)  # of the layer below
        for number, layer in reversed(list(enumerate(self.layers))):
            # A round that ends on this beat pays by the seat's role. One that goes on pays by its slot too.
            ending = np.column_stack([layer.compatible @ payoff.ravel() for payoff in payoffs[number]])
            going_on = self._going_on(number, values)
            by_gaze = ending[:, : self._gazes] + going_on.max(axis=2)
            gaze = by_gaze.argmax(axis=1)
            slot = going_on[np.arange(len(gaze)), gaze].argmax(axis=1)
            has_set = layer.histories.has_set()
            values = np.where(has_set, ending[:, HAS_SET], by_gaze.max(axis=1))
            actions.append(np.where(has_set, HAND_DOWN, HAND_SIZE * gaze + slot).astype(np.int8))
        return BestResponse(float(values.sum()), actions[::-1])

    def _ask(self, policy: ObservationPolicy, layer: Layer, advance: Advance) -> np.ndarray:
        """float64 [distinct observations, A]."""
        probabilities = np.empty((len(layer.examples), NUM_ACTIONS))
        for first in range(0, len(probabilities), ROWS_AT_A_TIME):
            part = slice(first, first + ROWS_AT_A_TIME)
            histories = layer.histories.take(layer.examples[part])
            has_set = histories.has_set()
            masks = np.zeros((len(has_set), NUM_ACTIONS), np.int8)
            masks[~has_set, : HAND_SIZE * self._gazes] = 1
            masks[has_set, HAND_DOWN] = 1
            probabilities[part] = policy(observations_of(self.setup, histories), masks)
            advance(len(masks))
        return probabilities

    def _going_on(self, number: int, child_values: np.ndarray) -> np.ndarray:
        """[N, gaze, slot]: the summed values of the states that each action of a layer's states leads to."""
        histories = self.layers[number].histories
        count = len(histories.dealt)
        if number + 1 == len(self.layers):
            return np.zeros((count, self._gazes, 1))  # No card moves after the last pass, so one slot stands for all.
        children, choices = self.layers[number + 1].histories, HAND_SIZE * self._gazes
        totals = np.bincount(children.parent * choices + children.actions[:, -1], child_values, count * choices)
        return np.take_along_axis(totals.reshape(count, self._gazes, HAND_SIZE), histories.first_slots()[:, None], 2)

    def _payoff(self, reach: np.ndarray, at_limit: bool) -> np.ndarray:
        players = self.setup.players
        held = [tuple(np.bincount(hand, minlength=players).tolist()) for hand in self._hands]
        # The probability of a deal is `constant` times the product of its hands' weights.
        weights = [1 / math.prod(map(math.factorial, copies)) for copies in held]
        constant = (math.factorial(SUITS) * math.factorial(HAND_SIZE)) ** players / math.factorial(SUITS * players)

        one_seat = {
            _Seats(held[hand], (role,)): weights[hand] * reach[role, hand]
            for hand in range(len(held))
            for role in ROLES
            if reach[role, hand].any()
        }
        other_seats = functools.reduce(_joined, [one_seat] * (players - 1))

        payoff = np.zeros_like(reach)
        for others, product in other_seats.items():
            hand = held.index(tuple(SUITS - copies for copies in others.held))
            for role in ROLES:
                reward = self._reward((role, *others.roles), at_limit)
                payoff[role, hand] += constant * weights[hand] * reward * product.T
        return payoff


def _joined(first: dict[_Seats, np.ndarray], second: dict[_Seats, np.ndarray]) -> dict[_Seats, np.ndarray]:
    """The matrices of two runs of seats, one passing to the other, summed over the ways to give the same `_Seats`."""
    joined: dict[_Seats, np.ndarray] = {}
    for (left, left_matrix), (right, right_matrix) in itertools.product(first.items(), second.items()):
        held = tuple(map(operator.add, left.held, right.held))
        if max(held) <= SUITS:
            seats = _Seats(held, tuple(sorted(left.roles + right.roles)))
            joined[seats] = left_matrix @ right_matrix + joined.get(seats, 0.0)
    return joined


def _reward(setup: Setup, roles: tuple[int, ...], at_limit: bool) -> float:
    """The first seat's mean reward on a beat on which the seats have these roles. It is 0 if the round goes on."""
    if HAS_SET not in roles:
        return -1.0 if at_limit else 0.0
    records = np.zeros(1, setup.game.table)
    setup.lay_out(records)
    records["completers"] = sum((role == HAS_SET) << seat for seat, role in enumerate(roles))
    records["watchers"] = sum((role == WATCHES) << seat for seat, role in enumerate(roles))
    by_seat = loss_probabilities(as_table(records))
    assert by_seat is not None
    loses = float(by_seat[0])
    return (1 - loses) / (setup.players - 1) - loses


def _by_choice(layer: Layer, probabilities: np.ndarray) -> np.ndarray:
    """[N, 8]: each state's probabilities, with those of the slots of one rank added up in the lowest of them."""
    by_slot = probabilities[layer.observation_of, :HAND_DOWN].reshape(-1, 2, HAND_SIZE)
    is_first_slot_of = layer.histories.first_slots()[:, :, None] == np.arange(HAND_SIZE)
    return (by_slot @ is_first_slot_of).reshape(-1, HAND_DOWN)
