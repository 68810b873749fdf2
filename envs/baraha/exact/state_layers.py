"""The distinct states of any small game, found by playing its own rules: a layer for each choice made."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from baraha.engine.chance import hash_rows
from baraha.engine.explicit_chance import DEAL, ExplicitChance
from baraha.engine.game import Event
from baraha.engine.history import as_table
from baraha.engine.setup import Setup

MOST_DEALS = 20_000_000  # in every order
MOST_HISTORIES = 150_000_000
_PROBES = 400


@dataclass(frozen=True)
class States:
    """N distinct states, among whose movers there are V distinct views."""

    words: np.ndarray  # uint64 [N, words], as `ExplicitChance` takes them
    mover: np.ndarray  # [N]: -1 at the end of a hand, and the number of seats for the deal
    rewards: np.ndarray  # [N, seat]
    shares: np.ndarray  # [N, seat]
    seen: np.ndarray  # uint64 [seat, N]: a hash of the seat's observation and mask
    view: np.ndarray  # [N]: the row of the mover's observation and mask
    observations: np.ndarray  # [V, D]
    masks: np.ndarray  # [V, A]

    def choices(self) -> tuple[np.ndarray, np.ndarray]:
        """Each legal action of each state, as the states and the actions."""
        rows, actions = np.nonzero(self.masks[self.view] * (self.mover >= 0)[:, None])
        return np.ascontiguousarray(rows), np.ascontiguousarray(actions)


class Edges(NamedTuple):
    """E transitions from one layer to the next: an action and the outcome of its chance events."""

    first: np.ndarray  # [N + 1]: a state's edges run from `first[state]` to `first[state + 1]`
    parent: np.ndarray  # [E]
    action: np.ndarray  # [E]
    child: np.ndarray  # [E]
    probability: np.ndarray  # [E], of the outcome


class StateLayers:
    """`states[0]` is the table before the deal, and `edges[d]` lead from `states[d]` to `states[d + 1]`."""

    def __init__(self, setup: Setup, dealer: int = 0) -> None:
        self.setup = setup
        self._chance = ExplicitChance(setup)
        self._chance.records(self._chance.root)["dealer"] = dealer
        self.states = [_describe(self._chance, self._chance.root)]
        self.states[0].mover[:] = setup.players
        self.edges: list[Edges] = []
        rows, actions = np.zeros(1, np.int64), np.array([DEAL])
        while len(rows):
            words = self.states[-1].words
            source, child, probability, children = self._chance.expand(words, rows, actions)
            first = np.searchsorted(rows[source], np.arange(len(words) + 1))
            self.edges.append(Edges(first, rows[source], actions[source], child, probability))
            self.states.append(_describe(self._chance, children))
            rows, actions = self.states[-1].choices()

        self.events = functools.lru_cache(200_000)(self._events)
        # uint64 [seat, E] for each layer: a hash of the events, where they may tell a seat more than it observes.
        observes_history = setup.game.exact is not None and setup.game.exact.observes_history
        self.told = None if observes_history else [self._hash_events(depth) for depth in range(len(self.edges))]

    @property
    def first_mover(self) -> int:
        return max(0, int(self.states[1].mover[0]))

    def _hash_events(self, depth: int) -> np.ndarray:
        edges = range(len(self.edges[depth].child))
        hashes = [[hash(known) for known in self.events(depth, edge)] for edge in edges]
        return np.array(hashes, np.int64).T.view(np.uint64)

    def _events(self, depth: int, edge: int) -> list[tuple[Event, ...]]:
        """For each seat, the events of an edge that it knows of."""
        edges, words, faces = self.edges[depth], self.setup.game.words, self.setup.faces
        before = self.states[depth].words[edges.parent[edge]]
        after = self.states[depth + 1].words[edges.child[edge]]
        records = self._chance.records(np.stack([before, after]))
        events: Sequence[Event] = []
        if depth == 0:
            events = list(words.deal_events(as_table(records, 1), faces))
        elif actions := self._chance.move_made(before, int(edges.action[edge])):
            events = list(words.move_events(as_table(records, 0), actions, as_table(records, 1), faces))
        return [
            tuple(event for event in events if not event.private or event.seat == seat)
            for seat in range(self.setup.players)
        ]


def too_many_histories(setup: Setup) -> str | None:
    """Why the table's private histories cannot all be walked, if they cannot."""
    table = f"{setup.title} at {setup.players} seats"
    if setup.game.race:  # Its times are drawn from a continuum.
        return f"those of {table} cannot be listed"
    chance = ExplicitChance(setup)
    if (deals := chance.force(chance.root[0], DEAL).ways) > MOST_DEALS:
        return f"{table} has about {deals:.0e} orders of the deal alone, and an exact answer takes up to {MOST_DEALS:,}"
    if (histories := _estimate_histories(chance)) > MOST_HISTORIES:
        return f"{table} has about {histories:.0e} histories, and an exact answer takes up to {MOST_HISTORIES:,}"
    return None


def _estimate_histories(chance: ExplicitChance) -> float:
    """Knuth's estimate (1975), with many probes at once: each layer is a random sample of the children of the last."""
    generator = np.random.default_rng(0)
    words, rows, actions = chance.root, np.zeros(1, np.int64), np.array([DEAL])
    stands_for, total = 1.0, 0.0  # how many histories each sampled state stands for
    while len(rows):
        found = chance.expand(words, rows, actions)
        total += stands_for * len(found.child)
        sample = generator.permutation(found.child)[:_PROBES]
        stands_for *= len(found.child) / len(sample)
        words = found.children[sample]
        rows, actions = _describe(chance, words).choices()
    return total


def _describe(chance: ExplicitChance, words: np.ndarray) -> States:
    tables, mover = chance.tables(words), chance.movers(words)
    seats = range(chance.setup.players)
    seen = np.stack([hash_rows(*tables.look(tables.rows, np.full(len(words), seat))) for seat in seats])
    _, examples, view = np.unique(seen[mover, tables.rows], return_index=True, return_inverse=True)
    observations, masks = tables.look(examples, mover[examples].clip(0))
    rewards = tables.rewards(np.float64)
    return States(words, mover, rewards, chance.setup.game.share.of(rewards), seen, view, observations, masks)
