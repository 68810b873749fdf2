"""Best responses in any small game, for any bot: a walk over whole private histories.

The walk carries weighted *branches* down the layers of `StateLayers`, and values back up. A branch is a state, with the
private history of each seat whose memory matters: the responder's, and the others' too if the bot remembers anything.
Branches in which all of those agree are merged.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baraha.engine.chance import STRIDE, scramble
from baraha.engine.exact_tree import Advance, SeatValues
from baraha.engine.game import Event
from baraha.exact.policies import After, Memory, Policy
from baraha.exact.state_layers import StateLayers

_BRANCHES_AT_A_TIME = 30_000
_BEST_RESPONSE, _POLICY, _SHARE = range(3)  # the rows of a branch's values, in the order of `SeatValues`


class _Private(NamedTuple):
    """The distinct private histories of one seat."""

    memory: Memory
    events: Sequence[tuple[Event, ...]]  # empty unless the bot reads them

    def take(self, rows: np.ndarray) -> "_Private":
        events = [self.events[row] for row in rows] if self.events else []
        return _Private([array[rows] for array in self.memory], events)


class _Branches(NamedTuple):
    state: np.ndarray
    weight: np.ndarray  # the probability of the cards and of the other seats' actions
    history: dict[int, np.ndarray]  # for each seat that is followed, a row of its `private`
    private: dict[int, _Private]

    def take(self, rows: np.ndarray) -> "_Branches":
        history = {seat: index[rows] for seat, index in self.history.items()}
        return _Branches(self.state[rows], self.weight[rows], history, self.private)


class _Steps(NamedTuple):
    """Pairs of a branch and an edge from its state."""

    branch: np.ndarray
    edge: np.ndarray


class _Decided(NamedTuple):
    """A seat's decisions in one layer."""

    rows: np.ndarray  # of its `_Private`, ascending
    after: After  # what those rows remember after each action


def evaluate_histories(layers: StateLayers, policy: Policy, advance: Advance) -> SeatValues:
    players = layers.setup.players
    walk = _Walk(layers, policy, advance)
    seats = np.roll(np.arange(players), -layers.first_mover).tolist()
    return SeatValues(*np.transpose([walk.respond(seat) for seat in seats]))


class _Walk:
    def __init__(self, layers: StateLayers, policy: Policy, advance: Advance) -> None:
        self._layers, self._policy, self._advance = layers, policy, advance
        self._goes_by_observation = not (policy.remembers or policy.reads_history)
        # Such a policy is asked once about each view, whichever seat responds.
        self._by_view = {
            depth: policy.decide(states.observations, states.masks, [], [])[0]
            for depth, states in enumerate(layers.states)
            if depth > 0 and self._goes_by_observation
        }

    def respond(self, responder: int) -> np.ndarray:
        """[3]: the reward of the seat's best response, that of the policy, and the best response's share."""
        players = self._layers.setup.players
        followed = [responder] if self._goes_by_observation else range(players)
        blank = _Private(self._policy.start(), [()] if self._policy.reads_history else [])
        root = _Branches(
            state=np.zeros(1, np.int64),
            weight=np.ones(1),
            history={seat: np.zeros(1, np.int64) for seat in followed},
            private=dict.fromkeys(followed, blank),
        )
        return self._values(responder, 0, root, work=1 / players)[:, 0]

    def _values(self, responder: int, depth: int, branches: _Branches, work: float) -> np.ndarray:
        """[3, branch]: the figures of `respond`, from here on. `work` is their fraction of the whole, for progress."""
        states = self._layers.states[depth]
        rewards = states.rewards[branches.state, responder]
        values = np.stack([rewards, rewards, states.shares[branches.state, responder]])
        live = np.flatnonzero(states.mover[branches.state] >= 0)
        if not len(live):
            self._advance(work)
            return values

        own = branches.history[responder][live]
        if len(live) > _BRANCHES_AT_A_TIME and np.ptp(own):
            # Different information states have independent subtrees, so split the batch to save memory.
            is_lower = own <= min(np.median(own), own.max() - 1)
            for part in (live[is_lower], live[~is_lower]):
                values[:, part] = self._values(responder, depth, branches.take(part), work * len(part) / len(live))
        else:
            values[:, live] = self._live_values(responder, depth, branches.take(live), work)
        return values

    def _live_values(self, responder: int, depth: int, branches: _Branches, work: float) -> np.ndarray:
        """`_values` for branches that all go on."""
        states, edges = self._layers.states[depth], self._layers.edges[depth]
        counts = edges.first[branches.state + 1] - edges.first[branches.state]
        branch = np.arange(len(counts)).repeat(counts)
        edge = np.arange(len(branch)) + (edges.first[branches.state] - counts.cumsum() + counts).repeat(counts)
        played, decided = self._decide(depth, branches, _Steps(branch, edge))

        # The responder tries every action. The others take only those that the policy may.
        responds = states.mover[branches.state[branch]] == responder
        is_taken = responds | (played > 0)
        steps = _Steps(branch[is_taken], edge[is_taken])
        played, responds = played[is_taken], responds[is_taken]
        by_policy = edges.probability[steps.edge] * played
        by_others = np.where(responds, edges.probability[steps.edge], by_policy)
        weight = branches.weight[steps.branch] * by_others

        children, child_of_step = self._children(depth, branches, steps, weight, decided)
        below = self._values(responder, depth + 1, children, work)[:, child_of_step]

        is_chosen = ~responds
        if responds.any():
            information_state = branches.history[responder][steps.branch[responds]]
            actions, worth = edges.action[steps.edge[responds]], (weight * below[_BEST_RESPONSE])[responds]
            is_chosen[responds] = self._is_best(information_state, actions, worth)
        values = np.empty((3, len(counts)))
        values[_POLICY] = np.bincount(steps.branch, by_policy * below[_POLICY], len(counts))
        for row in (_BEST_RESPONSE, _SHARE):
            values[row] = np.bincount(steps.branch, by_others * is_chosen * below[row], len(counts))
        return values

    def _is_best(self, information_state: np.ndarray, actions: np.ndarray, worth: np.ndarray) -> np.ndarray:
        """For each step, whether its action has the highest total worth in its information state."""
        _, row = np.unique(information_state, return_inverse=True)
        totals = np.full((row.max() + 1, self._layers.setup.game.num_actions), -np.inf)
        totals[row, actions] = 0
        np.add.at(totals, (row, actions), worth)
        return totals.argmax(axis=1)[row] == actions

    def _decide(self, depth: int, branches: _Branches, steps: _Steps) -> tuple[np.ndarray, dict[int, _Decided]]:
        """The policy's probability of each step's action, and the decisions of each seat that remembers them."""
        states = self._layers.states[depth]
        state, action = branches.state[steps.branch], self._layers.edges[depth].action[steps.edge]
        if depth in self._by_view:
            return self._by_view[depth][states.view[state], action], {}
        played, decided = np.ones(len(state)), {}
        for seat, history in branches.history.items():
            own = np.flatnonzero(states.mover[state] == seat)
            if not len(own):
                continue
            rows, examples, row_of_step = np.unique(history[steps.branch[own]], return_index=True, return_inverse=True)
            view = states.view[state[own[examples]]]
            memory, events = branches.private[seat].take(rows)
            probabilities, after = self._policy.decide(states.observations[view], states.masks[view], memory, events)
            played[own] = probabilities[row_of_step, action[own]]
            decided[seat] = _Decided(rows, after)
        return played, decided

    def _children(
        self, depth: int, branches: _Branches, steps: _Steps, weight: np.ndarray, decided: dict[int, _Decided]
    ) -> tuple[_Branches, np.ndarray]:
        """The distinct branches that these steps lead to, and which of them each step does."""
        state = self._layers.edges[depth].child[steps.edge]
        history, private = {}, {}
        key = state.astype(np.uint64)
        for seat, before in branches.history.items():
            history[seat], private[seat] = self._extend(
                seat, depth, branches.private[seat], before[steps.branch], steps.edge, decided.get(seat)
            )
            key = scramble(key) + history[seat].astype(np.uint64)
        _, examples, child_of_step = np.unique(key, return_index=True, return_inverse=True)
        children = _Branches(state, weight, history, private).take(examples)
        return children._replace(weight=np.bincount(child_of_step, weight)), child_of_step

    def _extend(
        self, seat: int, depth: int, private: _Private, before: np.ndarray, edge: np.ndarray, decided: _Decided | None
    ) -> tuple[np.ndarray, _Private]:
        """The seat's history after each step, as a row of a new `_Private`. It recalls its actions and all it saw."""
        layers, edges = self._layers, self._layers.edges[depth]
        moved = layers.states[depth].mover[edges.parent[edge]] == seat
        own_action = np.where(moved, edges.action[edge] + 1, 0).astype(np.uint64)
        key = scramble(before.astype(np.uint64) * STRIDE + own_action)
        key = scramble(key + layers.states[depth + 1].seen[seat, edges.child[edge]])
        if layers.told is not None:
            key += layers.told[depth][seat, edge]
        _, examples, history = np.unique(key, return_index=True, return_inverse=True)

        before, edge, moved = before[examples], edge[examples], moved[examples]
        memory, events = private.take(before)
        if decided is not None and moved.any():
            remembered = decided.after(np.searchsorted(decided.rows, before[moved]), edges.action[edge[moved]])
            for array, changed in zip(memory, remembered, strict=True):
                array[moved] = changed
        if events:
            events = [old + layers.events(depth, new)[seat] for old, new in zip(events, edge.tolist(), strict=True)]
        return history, _Private(memory, events)
