"""Values on the public tree, for all hands at once, by one depth-first walk.

On the way down, `reach[seat, hand]` is the probability of the seat's own draws and actions, summed over the ways in
which it may come to the node with that hand. On the way up, its counterfactual value is

    value[seat, hand] = sum over the other's hands of reach[other, their hand] * the seat's mean reward from here

Each value is kept twice: with the seat's best response from here on, and with the policy.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from baraha.engine.bits import count_bits
from baraha.engine.compiling import kernel, rule
from baraha.engine.exact_tree import TreePolicy
from baraha.engine.setup import Setup
from baraha.engine.table import Table, widen
from baraha.games.thai_1234 import rules
from baraha.games.thai_1234.public_tree.building import first_tables
from baraha.games.thai_1234.public_tree.graph import SHOWDOWN, CardSets, Graph, among

BEST_RESPONSE, POLICY = range(2)
NEITHER_SEAT, BOTH_SEATS = 0b00, 0b11
# An observation's regret weighs each history by the seat's own reach. This keeps those that it never reaches learning.
_LEAST_REACH = 1e-3
_NOTHING = np.zeros(0, np.float32)


class Tally(NamedTuple):
    """What a walk adds up at the decisions of some seats. The arrays are laid out as a `TreePolicy` is."""

    seats: int = NEITHER_SEAT  # a set
    by_history: bool = False
    visits: np.ndarray = _NOTHING  # the seat's own probability of reaching and taking each action
    with_regrets: bool = False
    regrets: np.ndarray = _NOTHING  # each action's counterfactual value, less the policy's


class _Path(NamedTuple):
    """The nodes from the deal down to the one at hand. Each array has a row for each depth."""

    state: np.ndarray
    edge: np.ndarray  # the one that is being followed
    offset: np.ndarray  # added to one of the state's entries, its place in a policy that goes by history
    reach: np.ndarray  # [depth, seat, hand]
    value: np.ndarray  # [depth, seat, hand, BEST_RESPONSE or POLICY]
    action_value: np.ndarray  # [depth, entry of the state, BEST_RESPONSE or POLICY]


def walk(setup: Setup, graph: Graph, sets: CardSets, policy: TreePolicy, tally: Tally) -> np.ndarray:
    """float64 [BEST_RESPONSE or POLICY, seat]: each seat's mean reward."""
    cards, hand_size = len(setup.faces), setup.stored_options["hand_size"]
    depths = 2 * cards + 2  # A turn is a play and a draw, and uses up at least one card.
    most_entries = int(np.diff(graph.states["entries"]).max())
    path = _Path(
        state=np.zeros(depths, np.int64),
        edge=np.zeros(depths, np.int64),
        offset=np.zeros(depths, np.int64),
        reach=np.zeros((depths, 2, 1 << cards)),
        value=np.zeros((depths, 2, 1 << cards, 2)),
        action_value=np.zeros((depths, most_entries, 2)),
    )
    totals = np.zeros((2, 2))
    _walk(graph, sets, policy, tally, path, first_tables(setup), totals)
    deals = cards * math.comb(cards - 1, hand_size) * math.comb(cards - 1 - hand_size, hand_size)
    return totals / deals


@rule
def _draw_probability(state: Any, drawn: int) -> float:
    """Of any one set of `drawn` cards from the stock."""
    stock = count_bits(state.unseen) - widen(state.sizes[0]) - widen(state.sizes[1])
    probability = 1.0
    for card in range(drawn):
        probability *= (card + 1) / (stock - card)
    return probability


@rule
def _pay_hands_that_end(graph: Graph, sets: CardSets, path: _Path, depth: int, table: Table) -> None:
    """Begin a node's values. The hand ends here for each of the mover's hands that has no entry."""
    state, reach, value = graph.states[path.state[depth]], path.reach[depth], path.value[depth]
    mover = max(0, state.mover)  # At the end nobody has an entry, so either seat will do.
    other = 1 - mover
    for seat in range(2):
        for index in among(sets, state.unseen, state.sizes[seat]):
            value[seat, sets.subsets[index], BEST_RESPONSE] = value[seat, sets.subsets[index], POLICY] = 0
    for entry in range(state.entries[0], state.entries[1]):
        value[mover, graph.hands[entry], BEST_RESPONSE] = -np.inf

    for index in among(sets, state.unseen, state.sizes[mover]):
        hand = sets.subsets[index]
        if value[mover, hand, BEST_RESPONSE] != 0:
            continue
        total = 0.0
        for other_index in among(sets, state.unseen ^ hand, state.sizes[other]):
            other_hand = sets.subsets[other_index]
            reward = state.reward * (1.0 - 2 * mover)
            if state.mover == SHOWDOWN:
                table.hands[0], table.hands[1] = sets.real[hand], sets.real[other_hand]
                rules.showdown(table)
                reward = rules.reward(table, 0)
            total += reach[other, other_hand] * reward
            value[other, other_hand, BEST_RESPONSE] -= reach[mover, hand] * reward
            value[other, other_hand, POLICY] -= reach[mover, hand] * reward
        value[mover, hand, BEST_RESPONSE] = value[mover, hand, POLICY] = total


@rule
def _pass_reach_down(graph: Graph, sets: CardSets, policy: TreePolicy, path: _Path, depth: int) -> None:
    """Give the child at the end of this node's present edge its reach."""
    state, edge = graph.states[path.state[depth]], graph.edges[path.edge[depth]]
    mover, other = widen(state.mover), 1 - widen(state.mover)
    reach, child_reach = path.reach[depth], path.reach[depth + 1]
    unseen, draw_probability = state.unseen ^ edge.played, _draw_probability(state, edge.drawn)
    offset = path.offset[depth] if policy.by_history else 0

    for index in among(sets, unseen, state.sizes[other]):
        child_reach[other, sets.subsets[index]] = reach[other, sets.subsets[index]]
    for index in among(sets, unseen, state.sizes[mover] - count_bits(edge.played) + edge.drawn):
        child_reach[mover, sets.subsets[index]] = 0
    for member in range(edge.members[0], edge.members[1]):
        entry = graph.members[member]
        kept = graph.hands[entry] ^ edge.played
        weight = reach[mover, graph.hands[entry]] * policy.probabilities[entry + offset] * draw_probability
        for index in among(sets, unseen ^ kept, edge.drawn):
            child_reach[mover, kept | sets.subsets[index]] += weight


@rule
def _take_values_up(graph: Graph, sets: CardSets, path: _Path, depth: int) -> None:
    """From the child at the end of this node's present edge: the mover's action values, and the other's values."""
    state, edge = graph.states[path.state[depth]], graph.edges[path.edge[depth]]
    mover, other = widen(state.mover), 1 - widen(state.mover)
    value, child_value, action_value = path.value[depth], path.value[depth + 1], path.action_value[depth]
    unseen, draw_probability = state.unseen ^ edge.played, _draw_probability(state, edge.drawn)

    for member in range(edge.members[0], edge.members[1]):
        entry = graph.members[member]
        kept = graph.hands[entry] ^ edge.played
        best = usual = 0.0
        for index in among(sets, unseen ^ kept, edge.drawn):
            best += child_value[mover, kept | sets.subsets[index], BEST_RESPONSE]
            usual += child_value[mover, kept | sets.subsets[index], POLICY]
        action_value[entry - widen(state.entries[0]), BEST_RESPONSE] = best * draw_probability
        action_value[entry - widen(state.entries[0]), POLICY] = usual * draw_probability
    for index in among(sets, unseen, state.sizes[other]):
        hand = sets.subsets[index]
        value[other, hand, BEST_RESPONSE] += child_value[other, hand, BEST_RESPONSE]
        value[other, hand, POLICY] += child_value[other, hand, POLICY]


@rule
def _choose_actions(graph: Graph, policy: TreePolicy, path: _Path, depth: int) -> None:
    """The mover's values, once those of all its actions are known."""
    state, action_value = graph.states[path.state[depth]], path.action_value[depth]
    value, first = path.value[depth, widen(state.mover)], widen(state.entries[0])
    offset = path.offset[depth] if policy.by_history else 0
    for entry in range(first, widen(state.entries[1])):
        hand = graph.hands[entry]
        value[hand, BEST_RESPONSE] = max(value[hand, BEST_RESPONSE], action_value[entry - first, BEST_RESPONSE])
        value[hand, POLICY] += policy.probabilities[entry + offset] * action_value[entry - first, POLICY]


@rule
def _add_to_tally(graph: Graph, policy: TreePolicy, tally: Tally, path: _Path, depth: int) -> None:
    state, action_value = graph.states[path.state[depth]], path.action_value[depth]
    mover, first = widen(state.mover), widen(state.entries[0])
    policy_offset = path.offset[depth] if policy.by_history else 0
    tally_offset = path.offset[depth] if tally.by_history else 0
    for entry in range(first, widen(state.entries[1])):
        hand = graph.hands[entry]
        reach = path.reach[depth, mover, hand]
        tally.visits[entry + tally_offset] += reach * policy.probabilities[entry + policy_offset]
        if tally.with_regrets:
            regret = action_value[entry - first, POLICY] - path.value[depth, mover, hand, POLICY]
            tally.regrets[entry + tally_offset] += regret if tally.by_history else regret * (reach + _LEAST_REACH)


@kernel
def _walk(
    graph: Graph, sets: CardSets, policy: TreePolicy, tally: Tally, path: _Path, tables: np.ndarray, totals: np.ndarray
) -> None:
    entries_met = 0  # in the nodes so far. `nodes.list_nodes` goes in the same order.
    for deal in range(len(tables)):
        root = graph.states[deal]
        for index in among(sets, root.unseen, root.sizes[0]):
            path.reach[0, 0, sets.subsets[index]] = path.reach[0, 1, sets.subsets[index]] = 1
        path.state[0] = deal
        depth, is_new = 0, True
        while depth >= 0:
            state = graph.states[path.state[depth]]
            if is_new:
                path.edge[depth] = state.edges[0]
                path.offset[depth] = entries_met - widen(state.entries[0])
                entries_met += widen(state.entries[1]) - widen(state.entries[0])
                _pay_hands_that_end(graph, sets, path, depth, tables[0])
            else:
                _take_values_up(graph, sets, path, depth)
                path.edge[depth] += 1

            is_new = path.edge[depth] < state.edges[1]
            if is_new:
                _pass_reach_down(graph, sets, policy, path, depth)
                path.state[depth + 1] = graph.edges[path.edge[depth]].child
                depth += 1
            else:
                if state.mover >= 0:
                    _choose_actions(graph, policy, path, depth)
                    if tally.seats >> state.mover & 1:
                        _add_to_tally(graph, policy, tally, path, depth)
                depth -= 1

        for index in among(sets, root.unseen, root.sizes[0]):
            for seat in range(2):
                totals[BEST_RESPONSE, seat] += path.value[0, seat, sets.subsets[index], BEST_RESPONSE]
                totals[POLICY, seat] += path.value[0, seat, sets.subsets[index], POLICY]
