"""The public tree as one object, and the policies that are laid out on it."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from baraha.engine.chance import hash_rows
from baraha.engine.compiling import kernel
from baraha.engine.exact_tree import Advance, ObservationPolicy, PolicyTable, SeatValues, TreePolicy
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.games.thai_1234.public_tree.building import build_graph
from baraha.games.thai_1234.public_tree.graph import card_sets, sum_over_nodes
from baraha.games.thai_1234.public_tree.nodes import Nodes, list_nodes
from baraha.games.thai_1234.public_tree.walking import BOTH_SEATS, Tally, walk

_ROWS_AT_A_TIME = 16_384


class PublicTree:
    """The `SolvableTree` of a short deck.

    A policy of the observation has a probability for each entry of the graph. One that goes by history has one for each
    entry of each node, in the order of the walk.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._sets = card_sets(setup.faces, setup.stored_options["hand_size"])
        self._graph, self._tables, self._table_of, self.decisions = build_graph(setup, self._sets)
        states = self._graph.states
        self._size_by_history = sum_over_nodes(self._graph, len(setup.faces), np.diff(states["entries"])[:, 0])
        self._is_first_entry = np.diff(self._graph.hands.astype(np.int32), prepend=-1) != 0
        self._is_first_entry[states["entries"][states["mover"] >= 0, 0]] = True

    def strategy(self, policy: ObservationPolicy, advance: Advance) -> TreePolicy:
        probabilities = np.ones(len(self._graph.hands))
        starts = self._choices(by_history=False)
        for part, observations, masks in self._observations(starts):
            probabilities[_runs(part, masks.sum(axis=1))] = policy(observations, masks)[masks != 0]
            advance(len(part) / len(starts))
        return TreePolicy(probabilities, by_history=False)

    def mix(self, strategies: Iterable[tuple[float, TreePolicy]]) -> TreePolicy:
        """To the other seat, a mixture is the policy that reaches each hand as often as its members do together."""
        total = self.zeros(by_history=True)
        for weight, policy in strategies:
            visits = np.zeros_like(total)
            self._walk(policy, Tally(BOTH_SEATS, by_history=True, visits=visits))
            total += weight * visits
        return self.proportional(total, by_history=True)

    def evaluate(self, strategy: TreePolicy) -> SeatValues:
        best_responses, values = self._walk(strategy, Tally())
        return SeatValues(best_responses, values, shares=(best_responses + 1) / 2)  # Two seats share one win.

    def zeros(self, by_history: bool) -> np.ndarray:
        return np.zeros(self._size_by_history if by_history else len(self._graph.hands), np.float32)

    def proportional(self, weights: np.ndarray, by_history: bool, deterministic: bool = False) -> TreePolicy:
        probabilities = np.empty_like(weights)
        _match(weights, self._is_first(by_history), deterministic, probabilities)
        return TreePolicy(probabilities, by_history)

    def accumulate(self, policy: TreePolicy, seat: int, regrets: np.ndarray, visits: np.ndarray) -> None:
        self._walk(policy, Tally(1 << seat, policy.by_history, visits, with_regrets=True, regrets=regrets))

    def to_table(self, policy: TreePolicy) -> PolicyTable:
        starts = self._choices(policy.by_history)
        if policy.by_history:
            keys = self._nodes.keys[starts]
        else:
            keys = np.zeros(len(starts), np.uint64)
            for part, observations, _ in self._observations(starts):
                keys[np.searchsorted(starts, part)] = hash_rows(observations)
        order = np.argsort(keys)
        return PolicyTable(keys[order], starts[order].astype(np.int32), policy.probabilities)

    def from_table(self, table: PolicyTable, deterministic: bool) -> TreePolicy:
        starts = np.flatnonzero(self._is_first(by_history=True))
        sizes = np.diff(starts, append=self._size_by_history)
        stored_at = table.starts_of(self._nodes.keys[starts])
        is_stored = stored_at >= 0
        starts, stored_at, sizes = starts[is_stored], stored_at[is_stored], sizes[is_stored]
        weights = self.zeros(by_history=True)
        weights[_runs(starts, sizes)] = table.probabilities.take(_runs(stored_at, sizes), mode="clip")
        return self.proportional(weights, by_history=True, deterministic=deterministic)

    def _walk(self, policy: TreePolicy, tally: Tally) -> np.ndarray:
        return walk(self._setup, self._graph, self._sets, policy, tally)

    @functools.cached_property
    def _nodes(self) -> Nodes:
        return list_nodes(self._graph, self._sets, len(self._setup.faces), self._size_by_history)

    @functools.cached_property
    def _is_first_by_history(self) -> np.ndarray:
        return self._is_first_entry[self._nodes.entries]

    def _is_first(self, by_history: bool) -> np.ndarray:
        """bool, laid out as such a policy is: where each decision's actions begin."""
        return self._is_first_by_history if by_history else self._is_first_entry

    def _choices(self, by_history: bool) -> np.ndarray:
        """Where each decision that has more than one action begins, in such a policy."""
        is_first = self._is_first(by_history)
        is_last = np.append(is_first[1:], True)
        return np.flatnonzero(is_first & ~is_last)

    def _observations(self, entries: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """In parts: some of these entries, and the observation and mask of the hand that each belongs to."""
        states = self._graph.states
        ends = np.ascontiguousarray(states["entries"][:, 1], np.int64)
        for first in range(0, len(entries), _ROWS_AT_A_TIME):
            part = entries[first : first + _ROWS_AT_A_TIME]
            state = np.searchsorted(ends, part, side="right")
            movers = states["mover"][state].astype(np.int64)
            tables = Tables.of_records(self._setup, self._tables[self._table_of[state]])
            tables.records["hands"][tables.rows, movers] = self._sets.real[self._graph.hands[part]]
            yield part, *tables.look(tables.rows, movers)


def _runs(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`sizes[i]` consecutive indices from each `starts[i]`, joined."""
    return np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes).repeat(sizes)


@kernel
def _match(weights: np.ndarray, is_first: np.ndarray, deterministic: bool, probabilities: np.ndarray) -> None:
    start = 0
    while start < len(weights):
        end, likeliest, total = start + 1, start, max(weights[start], 0.0)
        while end < len(weights) and not is_first[end]:
            total += max(weights[end], 0.0)
            if weights[end] > weights[likeliest]:
                likeliest = end
            end += 1
        for index in range(start, end):
            if deterministic:
                probabilities[index] = index == likeliest
            elif total > 1e-30:
                probabilities[index] = max(weights[index], 0.0) / total
            else:
                probabilities[index] = 1 / (end - start)
        start = end
