"""Best responses in any small game, for any bot: a walk over whole private histories, by the game's own rules.

The distinct states are listed first, a layer for each choice made. The walk then carries weighted branches down the
layers. Branches merge where the state is the same and nobody whose memory matters can tell them apart.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from baraha.engine.chance import STRIDE, hash_rows, scramble
from baraha.engine.explicit_chance import DEAL, ExplicitChance
from baraha.engine.game import Event
from baraha.engine.history import as_table
from baraha.engine.setup import Setup
from baraha.exact.policies import Memory, Policy

MOST_DEALS = 20_000_000  # in every order
_BRANCHES_AT_A_TIME = 30_000
_PROBES = 400


def estimate_histories(setup: Setup) -> tuple[float, str]:
    """About how large the game is, and in what unit (Knuth 1975, with many probes at once)."""
    chance, random = ExplicitChance(setup), np.random.default_rng(0)
    if (deals := chance.force(chance.root[0], DEAL).ways) > MOST_DEALS:
        return deals, "orders of the deal alone"
    states, rows, actions, scale, total = chance.root, np.zeros(1, np.int64), np.array([DEAL]), 1.0, 0.0
    while len(rows):
        found = chance.expand(states, rows, actions)
        total += scale * len(found.child)
        kept = random.permutation(found.child)[:_PROBES]
        states, scale = found.children[kept], scale * len(found.child) / len(kept)
        rows, actions = _Layer.of(chance, states).choices()
    return total, "histories"


@dataclass
class _Layer:
    """Distinct states, and the transitions from them to the next layer."""

    states: Array
    mover: Array  # -1 at the end of a hand
    payoffs: Array  # [3, state, seat]: the reward twice, and then the share, as `HistoryTree.judge` gives them
    seen: Array  # uint64 [seat, state], a hash of the observation and mask
    view: Array  # for each state, the index of its mover's observation and mask
    observations: Array
    masks: Array
    # A state's transitions run from `first[state]` to `first[state + 1]`.
    first: Array = field(init=False)
    parent: Array = field(init=False)
    action: Array = field(init=False)
    child: Array = field(init=False)
    chance: Array = field(init=False)
    told: Array | None = None  # uint64 [seat, transition], a hash of the events
    probabilities: Array | None = None  # by view, of a bot that goes by its observation alone

    @classmethod
    def of(cls, chance: ExplicitChance, states: Array) -> "_Layer":
        tables, mover = chance.tables(states), chance.movers(states)
        seats = range(chance.setup.players)
        seen = np.stack([hash_rows(*tables.look(tables.rows, np.full(len(states), seat))) for seat in seats])
        _, example, view = np.unique(seen[mover, tables.rows], return_index=True, return_inverse=True)
        rewards = tables.rewards(np.float64)
        payoffs = np.stack([rewards, rewards, chance.setup.game.share.of(rewards)])
        return cls(states, mover, payoffs, seen, view, *tables.look(example, mover[example].clip(0)))

    def choices(self) -> tuple[Array, Array]:
        rows, actions = np.nonzero(self.masks[self.view] * (self.mover >= 0)[:, None])
        return np.ascontiguousarray(rows), np.ascontiguousarray(actions)


class _Private(NamedTuple):
    """The distinct private histories of one seat."""

    memory: Memory
    events: Sequence[tuple[Event, ...]]  # empty unless the bot reads them

    def only(self, rows: Array) -> "_Private":
        return _Private([each[rows] for each in self.memory], [self.events[row] for row in rows] if self.events else [])


class _Branches(NamedTuple):
    state: Array
    weight: Array  # the chance of the cards and of the others' actions
    history: dict[int, Array]  # for each seat that is followed, an index of its `_Private`

    def only(self, index: Array) -> "_Branches":
        return _Branches(
            self.state[index], self.weight[index], {seat: each[index] for seat, each in self.history.items()}
        )


class HistoryTree:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._chance = setup, ExplicitChance(setup)
        self._layers = [root := _Layer.of(self._chance, self._chance.root)]
        root.mover[:] = setup.players  # chance, which deals
        rows, actions = np.zeros(1, np.int64), np.array([DEAL])
        while len(rows):
            layer = self._layers[-1]
            source, layer.child, layer.chance, children = self._chance.expand(layer.states, rows, actions)
            layer.parent, layer.action = rows[source], actions[source]
            layer.first = np.searchsorted(layer.parent, np.arange(len(layer.states) + 1))
            self._layers.append(_Layer.of(self._chance, children))
            rows, actions = self._layers[-1].choices()
        self._events = functools.lru_cache(200_000)(self._tell)
        observes_history = setup.game.exact is not None and setup.game.exact.observes_history
        for depth, layer in enumerate([] if observes_history else self._layers[:-1]):
            known = [[hash(each) for each in self._events(depth, edge)] for edge in range(len(layer.child))]
            layer.told = np.array(known, np.int64).T.view(np.uint64)

    @property
    def first_mover(self) -> int:
        return max(0, int(self._layers[1].mover[0]))

    def judge(self, policy: Policy, advance: Callable[[float], None]) -> Array:
        """[3, seat]: the mean reward of a best response, that of the policy, and the best response's mean share."""
        plain = not (policy.remembers or policy.reads_history)
        for layer in self._layers[1:]:
            layer.probabilities = policy.decide(layer.observations, layer.masks, [], [])[0] if plain else None
        results, players = [], self._setup.players
        for seat in range(players):
            followed = [seat] if plain else range(players)
            root = _Branches(np.zeros(1, np.int64), np.ones(1), {each: np.zeros(1, np.int64) for each in followed})
            private = dict.fromkeys(followed, _Private(policy.start(), [()] * policy.reads_history))
            results.append(self._values(policy, seat, 0, root, private, 1 / players, advance)[:, 0])
        return np.transpose(results)

    def _values(
        self,
        policy: Policy,
        seat: int,
        depth: int,
        branches: _Branches,
        private: dict[int, _Private],
        share: float,
        advance: Callable[[float], None],
    ) -> Array:
        """[3, branch]: the figures of `judge`, from here on."""
        layer, own = self._layers[depth], branches.history[seat]
        values = layer.payoffs[:, branches.state, seat].copy()
        if not len(live := np.flatnonzero(layer.mover[branches.state] >= 0)):
            advance(share)
            return values
        if len(live) > _BRANCHES_AT_A_TIME and np.ptp(own[live]):  # What follows two histories of the seat is apart.
            lower = own[live] <= min(np.median(own[live]), own[live].max() - 1)
            for part in (live[lower], live[~lower]):
                part_share = share * len(part) / len(live)
                values[:, part] = self._values(policy, seat, depth, branches.only(part), private, part_share, advance)
            return values

        # Each branch splits into one edge for each of its state's transitions.
        state = branches.state[live]
        counts = layer.first[state + 1] - layer.first[state]
        branch = live.repeat(counts)
        edge = np.arange(len(branch)) + (layer.first[state] - counts.cumsum() + counts).repeat(counts)
        played, afters = self._decide(policy, layer, branches, private, branch, edge)
        is_own = layer.mover[branches.state[branch]] == seat
        kept = is_own | (played > 0)
        branch, edge, played, is_own = branch[kept], edge[kept], played[kept], is_own[kept]
        chance = layer.chance[edge] * np.where(is_own, 1, played)

        history, following = {}, {}
        for each, index in branches.history.items():
            history[each], following[each] = self._follow(
                each, depth, private[each], index[branch], edge, afters.get(each)
            )
        key = layer.child[edge].astype(np.uint64)
        for index in history.values():
            key = scramble(key) + index.astype(np.uint64)
        _, example, merged = np.unique(key, return_index=True, return_inverse=True)
        weight = np.bincount(merged, branches.weight[branch] * chance)
        children = _Branches(layer.child[edge[example]], weight, {each: at[example] for each, at in history.items()})
        best, usual, won = self._values(policy, seat, depth + 1, children, following, share, advance)[:, merged]

        chosen = ~is_own
        if is_own.any():
            _, situation = np.unique(own[branch[is_own]], return_inverse=True)
            place, worth = (situation, layer.action[edge[is_own]]), (branches.weight[branch] * chance * best)[is_own]
            totals = np.full((situation.max() + 1, self._setup.game.num_actions), -np.inf)
            totals[place] = 0
            np.add.at(totals, place, worth)
            chosen[is_own] = totals.argmax(axis=1)[situation] == place[1]
        values[0, live] = np.bincount(branch, chance * best * chosen, len(own))[live]
        values[1, live] = np.bincount(branch, layer.chance[edge] * played * usual, len(own))[live]
        values[2, live] = np.bincount(branch, chance * won * chosen, len(own))[live]
        return values

    def _decide(
        self,
        policy: Policy,
        layer: _Layer,
        branches: _Branches,
        private: dict[int, _Private],
        branch: Array,
        edge: Array,
    ) -> tuple[Array, dict[int, Any]]:
        """The policy's chance of each edge's action, and for each mover how to find what it then remembers."""
        state, action = branches.state[branch], layer.action[edge]
        if layer.probabilities is not None:
            return layer.probabilities[layer.view[state], action], {}
        played, afters = np.ones(len(edge)), {}
        for seat, index in branches.history.items():
            if len(own := np.flatnonzero(layer.mover[state] == seat)):
                rows, example, inverse = np.unique(index[branch[own]], return_index=True, return_inverse=True)
                view = layer.view[state[own[example]]]
                probabilities, after = policy.decide(
                    layer.observations[view], layer.masks[view], *private[seat].only(rows)
                )
                played[own], afters[seat] = probabilities[inverse, action[own]], (rows, after)
        return played, afters

    def _follow(
        self, seat: int, depth: int, private: _Private, index: Array, edge: Array, after: Any
    ) -> tuple[Array, _Private]:
        """The seat's private histories after these edges. It recalls its actions, observations and events."""
        layer = self._layers[depth]
        moved = layer.mover[layer.parent[edge]] == seat
        key = scramble(index.astype(np.uint64) * STRIDE + ((layer.action[edge] + 1) * moved).astype(np.uint64))
        key = scramble(key + self._layers[depth + 1].seen[seat, layer.child[edge]])
        key = key if layer.told is None else key + layer.told[seat, edge]
        _, example, inverse = np.unique(key, return_index=True, return_inverse=True)
        memory, events = private.only(index[example])
        if after and len(acted := np.flatnonzero(moved[example])):
            rows, then = after
            for old, new in zip(
                memory,
                then(np.searchsorted(rows, index[example[acted]]), layer.action[edge[example[acted]]]),
                strict=True,
            ):
                old[acted] = new
        return inverse, _Private(
            memory,
            [old + self._events(depth, at)[seat] for old, at in zip(events, edge[example].tolist(), strict=False)],
        )

    def _tell(self, depth: int, edge: int) -> list[tuple[Event, ...]]:
        """By seat, the events of a transition that it knows of."""
        layer, words, faces = self._layers[depth], self._setup.game.words, self._setup.faces
        before = layer.states[layer.parent[edge]]
        records = self._chance.records(np.stack([before, self._layers[depth + 1].states[layer.child[edge]]]))
        if depth == 0:
            events = list(words.deal_events(as_table(records, 1), faces))
        elif actions := self._chance.move_made(before, int(layer.action[edge])):
            events = list(words.move_events(as_table(records, 0), actions, as_table(records, 1), faces))
        else:
            events = []
        return [
            tuple(each for each in events if not each.private or each.seat == seat)
            for seat in range(self._setup.players)
        ]
