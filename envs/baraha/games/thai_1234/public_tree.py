"""Two-seat 1234 as a tree of public histories, each with a weight for every hand that a seat may hold.

A seat's present hand and the public history are all that its best response needs, so this tree is far smaller than the
tree of private histories. The distinct public states are found by playing the rules, and the walk follows links between
them. It stops where the winner is settled. Here a set of cards has a bit for each card of the short deck.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import clear, count_bits, lowest_bit, nth_bit, without_lowest
from baraha.engine.chance import STRIDE, scramble
from baraha.engine.compiling import kernel, rule
from baraha.engine.game import Event
from baraha.engine.setup import Setup
from baraha.engine.table import Table, widen
from baraha.engine.tables import Tables
from baraha.games.thai_1234 import rules
from baraha.games.thai_1234.lookup import VALUE, legal_plays
from baraha.games.thai_1234.observation import hand_of
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    HAND_LIMIT,
    MOST_DRAWN,
    NUM_ACTIONS,
    slots_of,
    subset_played,
)
from baraha.games.thai_1234.table import SEAT

MOST_CARDS = 16
_SIZES, _HAND_SIZE = HAND_LIMIT + 1, SEAT.at.hand_size
_RAISE, _PASS, _DRAW = range(3)  # the kinds of public move
_SETTLED, _SHOWDOWN = -1, -2  # in place of a mover
_MULTIPLIER = 0x1B873593CC9E2D51
_ROOM, _ROWS_AT_A_TIME = 400_000, 16_384
_PROBES = 300

_STATE = np.dtype(
    [
        *[(name, "u4", 2) for name in ("entries", "edges")],  # ranges
        ("unseen", "u2"),
        ("choices", "u2"),  # how many hands have more than one legal action
        ("sizes", "u1", 2),
        ("mover", "i1"),
        ("drops", "?"),  # some hands have no play
        ("reward", "f4"),  # seat 0's, once settled or if the mover drops
    ],
    align=True,
)
# An edge is a public move. Its `members` are the entries that make it.
_EDGE = np.dtype([("child", "u4"), ("members", "u4", 2), ("played", "u2"), ("drawn", "u1"), ("kind", "u1")], align=True)


class _Sets(NamedTuple):
    real: Array  # the real cards of each set
    starts: Array  # `subsets[starts[i] : starts[i + 1]]` are those of `size` cards, where i = _SIZES * cards + size
    subsets: Array


class _Graph(NamedTuple):
    states: Array  # the first of which are the deals, one for each card turned up
    edges: Array
    members: Array
    hands: Array  # of each entry


class PublicTree:
    """An entry is a legal action of a hand in a public state. A policy gives each entry a probability.

    One that goes by the whole public history gives them for each node of the tree, in the order of the walk.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._cards, self._hand_size = setup, len(setup.faces), setup.stored_options["hand_size"]
        cards, sizes = self._cards, range(self._hand_size + 1)
        self._sets = _Sets(
            (np.arange(1 << cards)[:, None] >> np.arange(cards) & 1) @ (1 << np.array(setup.faces)),
            np.zeros((_SIZES << cards) + 1, np.uint32),
            np.empty(sum(math.comb(cards, size) << cards - size for size in sizes), np.uint16),
        )
        _list_subsets(self._hand_size, self._sets.starts, self._sets.subsets)
        graph, records = self._list_states()
        self.decisions = self._count(graph, graph.states["choices"])

        # Drop all that lies past a settled winner.
        states, has_record = graph.states, graph.states["choices"] > 0
        _settle(states, graph.edges)
        is_open = states["mover"] >= 0
        kept = is_open.repeat(np.diff(states["entries"])[:, 0])
        renumbered = np.append(np.uint32(0), kept.cumsum(dtype=np.uint32))
        for ranges in (states["entries"], graph.edges["members"]):
            ranges[:] = renumbered[ranges]
        states["edges"][~is_open] = 0
        self._graph = _Graph(states, graph.edges, renumbered[graph.members[kept]], graph.hands[kept])
        self._records, self._record_of = records[is_open[has_record]], (has_record & is_open).cumsum() - 1

        self.is_first = np.diff(self._graph.hands.astype(np.int32), prepend=-1) != 0  # of a hand's entries
        self.is_first[states["entries"][is_open, 0]] = True
        self.tree_size = self._count(self._graph, np.diff(states["entries"])[:, 0])

    def observations(self) -> Iterator[tuple[Array, Array, Array]]:
        """In parts, the hands that have a choice: the first entry, the observation and the mask of each."""
        states, firsts = self._graph.states, np.flatnonzero(self.is_first & ~np.append(self.is_first[1:], True))
        ends = np.ascontiguousarray(states["entries"][:, 1], np.int64)
        for part in np.split(firsts, range(_ROWS_AT_A_TIME, len(firsts), _ROWS_AT_A_TIME)):
            state = np.searchsorted(ends, part, side="right")
            tables, seats = (
                Tables.of_records(self._setup, self._records[self._record_of[state]]),
                states["mover"][state],
            )
            tables.records["hands"][tables.rows, seats] = self._sets.real[self._graph.hands[part]]
            yield part, *tables.look(tables.rows, seats.astype(np.int64))

    def walk(self, policy: Array, *, seat: int = -1, regrets: Any = None, visits: Any = None) -> tuple[Array, Array]:
        """Each seat's mean reward by its best response, and by the policy.

        The counterfactual regrets of `seat`, or of both, are added to `regrets`, and its own chance of reaching and
        taking each action to `visits`. Those go by entry or by node, as their length says.
        """
        kept = [np.zeros(0, np.float32) if each is None else each for each in (regrets, visits)]
        return self._walk(policy, seat, *kept, np.zeros(0, np.uint32), np.zeros(0, np.uint64))

    @functools.cached_property
    def nodes(self) -> tuple[Array, Array]:
        """For each of a node's entries in the order of the walk: that entry, and the `decision_key`."""
        entries, keys = np.empty(self.tree_size, np.uint32), np.empty(self.tree_size, np.uint64)
        self._walk(np.ones(len(self.is_first), np.float32), -1, *np.zeros((2, 0), np.float32), entries, keys)
        return entries, keys

    def _walk(self, policy: Array, seat: int, *outputs: Array) -> tuple[Array, Array]:
        cards, size, depth = self._cards, self._hand_size, 2 * self._cards + 2
        widest = int(np.diff(self._graph.states["entries"]).max())
        by_hand = (np.zeros((depth, 2, 1 << cards)), np.zeros((depth, 2, 1 << cards, 2)), np.zeros((depth, widest, 2)))
        table, totals = self._deals()[:1], np.zeros((2, 2))
        _walk(self._graph, self._sets, policy, seat, outputs, by_hand, np.zeros((depth, 4), np.int64), table, totals)
        best, own = totals.T / (cards * math.comb(cards - 1, size) * math.comb(cards - 1 - size, size))
        return best, own

    def _count(self, graph: _Graph, by_state: Array) -> int:
        """The sum over the nodes of the whole tree."""
        _add_children(graph.states, graph.edges, below := by_state.astype(np.int64))
        return int(below[: self._cards].sum())

    def _deals(self) -> Array:
        """A table for each card that may be turned up, at which seat 0 is to move."""
        faces, tables = self._setup.faces, Tables([self._setup], [self._cards])
        tables.deal(0, None, 1, [np.roll(faces, 2 * self._hand_size - card) for card in range(self._cards)])
        for name in ("key", "stream", "deck"):  # Which cards it then draws is of no account.
            tables.records[name] = 0
        return tables.records

    def _list_states(self) -> tuple[_Graph, Array]:
        """The graph, a layer for each move, and as rows of words the records of the states that have a choice."""
        words = self._deals().view(np.uint64).reshape(self._cards, -1)
        room = _ROOM + NUM_ACTIONS * math.comb(self._cards, self._hand_size)
        out = (np.empty(room, _EDGE), np.empty(room, np.uint32), np.empty(room, np.uint16))
        children, keys = np.empty((room, words.shape[1]), np.uint64), np.empty(room, np.uint64)
        scratch = (np.empty(room, np.int64), np.zeros(1, np.int64), np.zeros(3 << self._cards, np.int64))
        parts: tuple[list[Array], ...] = ([], [], [], [], [])
        listed, made = 0, np.zeros(2, np.int64)  # states, and then edges and entries
        while len(words):
            states, row, found = np.zeros(len(words), _STATE), 0, []
            while row < len(words):
                before, tables = made.copy(), children.view(self._setup.game.table)[:, 0]
                row = _expand(words, row, self._sets, states, made, out, tables, children, keys, scratch)
                edges, entries = made - before
                for part, each, count in zip(parts[1:4], out, (edges, entries, entries), strict=True):
                    part.append(np.asarray(each)[:count].copy())
                example, child = _distinct(keys[:edges])
                found.append((parts[1][-1], child, keys[example], children[example]))
            parts[0].append(states)
            parts[4].append(words[states["choices"] > 0])
            listed, first = listed + len(words), 0
            example, child = _distinct(np.concatenate([each[2] for each in found]))
            for edges, within, _, distinct in found:
                edges["child"], first = listed + child[first + within], first + len(distinct)
            words = np.concatenate([each[3] for each in found])[example]
        *graph, records = map(np.concatenate, parts)
        return _Graph(*graph), records


def _distinct(keys: Array) -> tuple[Array, Array]:
    """Where each distinct key first is, in order, and each key's index among those. Neighbours stay near in memory."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(first), first.argsort().argsort()[inverse]


def decision_key(history: Sequence[Event], observation: Array) -> int:
    """A hash of the public history and the hand, as the walk makes it."""
    kinds, codes = {"raise": _RAISE, "pass": _PASS, "turn_up": _RAISE, "draw": _DRAW}, []
    for event in history:
        if event.kind in kinds:
            what = (event.number or 0) if event.kind == "draw" else sum(1 << card for card in event.cards)
            codes.append(what << 2 | kinds[event.kind])
    codes.append(sum(1 << card for card in hand_of(observation)))
    return functools.reduce(lambda key, code: (key * _MULTIPLIER + code) % 2**64, codes, 0)


def estimate_decisions(setup: Setup) -> float:
    """About how many pairs of a public history and a hand have a choice, from random probes (Knuth 1975)."""
    random, limit, total = np.random.default_rng(0), setup.stored_options["hand_size"], 0.0
    for _ in range(_PROBES):
        turned_up, *unseen = random.permutation(setup.faces).tolist()
        count, sizes, histories = int(VALUE[turned_up]), [limit, limit], float(len(setup.faces))
        while len(unseen) > sum(sizes):
            # Several hands, so that a probe seldom ends on one that has no play.
            hands = [sorted(random.permutation(unseen)[: sizes[0]].tolist()) for _ in range(8)]
            legal = [_legal_plays(sum(1 << card for card in hand), count) for hand in hands]
            plays = [
                (hand, action)
                for hand, bits in zip(hands, legal, strict=True)
                for action in range(DROP)
                if bits >> action & 1
            ]
            pairs = histories * math.comb(len(unseen), sizes[0]) / len(hands)
            total += pairs * sum(bits.bit_count() > 1 for bits in legal)
            if not plays:
                break
            hand, action = plays[random.integers(len(plays))]
            cards = [hand[slot] for slot in slots_of(subset_played(action))]
            count = count if action >= FIRST_PASS else int(VALUE[cards].sum(dtype=int))
            unseen, sizes[0] = [card for card in unseen if card not in cards], sizes[0] - len(cards)
            total += pairs * len(plays)  # Each then chooses how many to draw.
            draws = 1 + min(MOST_DRAWN, limit - sizes[0], len(unseen) - sum(sizes))
            histories = pairs * len(plays) / math.comb(len(unseen), sizes[0]) * draws
            sizes = [sizes[1], sizes[0] + int(random.integers(draws))]
    return total / _PROBES


@kernel
def _legal_plays(hand: int, count: int) -> int:
    return legal_plays(hand, count)


@kernel
def _list_subsets(largest: int, starts: Array, subsets: Array) -> None:
    count = 0
    for index in range(len(starts) - 1):
        cards, size = index // _SIZES, index % _SIZES
        subset = cards
        while size <= largest:
            if count_bits(subset) == size:
                subsets[count] = subset
                count += 1
            if subset == 0:
                break
            subset = (subset - 1) & cards
        starts[index + 1] = count


@rule
def _among(sets: _Sets, cards: int, size: int) -> Any:
    """The indices in `subsets` of each set of that many of these cards. Unsigned ones are quicker."""
    index = np.uint64(_SIZES * cards + size)
    return range(sets.starts[index], sets.starts[index + np.uint64(1)])


@rule
def _unseen(table: Table) -> int:
    unseen = 0
    for card in range(table.deck_size):
        unseen |= (~table.face_up >> nth_bit(table.cards, card) & 1) << card
    return unseen


@rule
def _make_public(table: Table, sets: _Sets, unseen: int) -> None:
    """Wipe what is hidden. If no hand has a play, drop, and at the end wipe all but what the reward needs."""
    if not (table.over or table.drawing):
        plays = 0
        for index in _among(sets, unseen, table.seats[table.turn, _HAND_SIZE]):
            plays = legal_plays(sets.real[sets.subsets[index]], table.count)
            if plays:
                break
        if not plays:
            rules.drop(table)
    table.hands[0] = table.hands[1] = 0
    for seat in range(2 if table.over else 0):
        size = table.seats[seat, _HAND_SIZE]
        clear(table.seats[seat])
        table.seats[seat, _HAND_SIZE], table.count, table.winners = size, 0, table.still_in


@kernel
def _expand(
    words: Array,
    row: int,
    sets: _Sets,
    states: Array,
    made: Array,
    out: Any,
    tables: Array,
    children: Array,
    keys: Array,
    scratch: Any,
) -> int:
    """Describe the states from `row` on until the room is used, and return the next row. `made` counts on.

    Each edge's child is left in `tables`, whose words are `children`, with a hash of it in `keys`.
    """
    (edges, members, hands), (edge_of, action, edge_by_move) = out, scratch
    edges_made = entries_made = 0
    while row < len(words) and entries_made < _ROOM:
        state, table, first_edge, first_entry = states[row], tables[len(tables) - 1], edges_made, entries_made
        for word in range(words.shape[1]):
            children[len(tables) - 1, word] = words[row, word]
        mover, unseen = widen(table.turn), _unseen(table)
        state.unseen, state.sizes[0], state.sizes[1] = unseen, table.seats[0, _HAND_SIZE], table.seats[1, _HAND_SIZE]
        state.mover = mover if not table.over else _SHOWDOWN if table.still_in == 3 else _SETTLED
        for index in _among(sets, unseen, state.sizes[mover]):
            hand = widen(sets.subsets[index])
            table.hands[mover] = sets.real[hand]
            low, high = rules.legal(table, mover)
            state.drops |= low == 1 << DROP
            state.choices += count_bits(low) + count_bits(high) > 1
            while not table.over and low != 1 << DROP and low | high:
                action[0] = lowest_bit(low) if low else 64 + lowest_bit(high)
                low, high = without_lowest(low), high if low else without_lowest(high)
                kind = _DRAW if action[0] >= FIRST_DRAW else _PASS if action[0] >= FIRST_PASS else _RAISE
                drawn, played = action[0] - FIRST_DRAW if kind == _DRAW else 0, 0
                for slot in range(0 if kind == _DRAW else state.sizes[mover]):
                    played |= (subset_played(action[0]) >> slot & 1) << nth_bit(hand, slot)

                # The first hand to make a public move plays it.
                move = 3 * (played | drawn) + kind
                if edge_by_move[move] <= made[0] + first_edge:
                    edge, child = edges[edges_made], tables[edges_made]
                    edge.played, edge.drawn, edge.kind, edge.members[1] = played, drawn, kind, 0
                    for word in range(words.shape[1]):
                        children[edges_made, word] = children[len(tables) - 1, word]
                    rules.play(child, action)
                    _make_public(child, sets, unseen ^ played)
                    keys[edges_made] = 0
                    for word in range(words.shape[1]):
                        keys[edges_made] = scramble(keys[edges_made] + children[edges_made, word] + STRIDE)
                    edges_made += 1
                    edge_by_move[move] = made[0] + edges_made
                hands[entries_made], edge_of[entries_made] = hand, edge_by_move[move] - made[0] - 1
                edges[edge_of[entries_made]].members[1] += 1
                entries_made += 1

        start = made[1] + first_entry
        state.entries[0], state.entries[1] = start, made[1] + entries_made
        state.edges[0], state.edges[1] = made[0] + first_edge, made[0] + edges_made
        for index in range(first_edge, edges_made):
            size = edges[index].members[1]
            edges[index].members[0] = edges[index].members[1] = start
            start += size
        for entry in range(first_entry, entries_made):
            members[edges[edge_of[entry]].members[1] - made[1]] = made[1] + entry
            edges[edge_of[entry]].members[1] += 1
        if not table.over:
            rules.drop(table)
        state.reward = rules.reward(table, 0)
        row += 1
    made[0] += edges_made
    made[1] += entries_made
    return row


@kernel
def _add_children(states: Array, edges: Array, below: Array) -> None:
    for state in range(len(states) - 1, -1, -1):
        for edge in range(states[state].edges[0], states[state].edges[1]):
            below[state] += below[edges[edge].child]


@kernel
def _settle(states: Array, edges: Array) -> None:
    """Mark the states from which every way ends with the same reward."""
    for index in range(len(states) - 1, -1, -1):
        state = states[index]
        if state.mover >= 0:
            settled = True
            reward = state.reward if state.drops else states[edges[state.edges[0]].child].reward
            for edge in range(state.edges[0], state.edges[1]):
                settled &= states[edges[edge].child].mover == _SETTLED and states[edges[edge].child].reward == reward
            if settled:
                state.mover, state.reward = _SETTLED, reward


@rule
def _arrive(graph: _Graph, sets: _Sets, state: Any, reach: Array, value: Array, table: Table) -> None:
    """Begin a node's values with the hands that end there."""
    seat = max(0, state.mover)
    for each in range(2):
        for index in _among(sets, state.unseen, state.sizes[each]):
            value[each, sets.subsets[index], 0] = value[each, sets.subsets[index], 1] = 0
    for entry in range(state.entries[0], state.entries[1]):
        value[seat, graph.hands[entry], 0] = -np.inf
    for index in _among(sets, state.unseen, state.sizes[seat]):
        own, total = sets.subsets[index], 0.0
        if value[seat, own, 0] == 0:
            for rival in _among(sets, state.unseen ^ own, state.sizes[1 - seat]):
                other, paid = sets.subsets[rival], state.reward * (1.0 - 2 * seat)
                if state.mover == _SHOWDOWN:
                    table.hands[0], table.hands[1] = sets.real[own], sets.real[other]
                    rules.showdown(table)
                    paid = rules.reward(table, 0)
                total += reach[1 - seat, other] * paid
                for way in range(2):
                    value[1 - seat, other, way] -= reach[seat, own] * paid
            value[seat, own, 0] = value[seat, own, 1] = total


@rule
def _chance_of_each_draw(state: Any, drawn: int) -> float:
    chance, stock = 1.0, count_bits(state.unseen) - widen(state.sizes[0]) - widen(state.sizes[1])
    for card in range(drawn):
        chance *= (card + 1) / (stock - card)
    return chance


@kernel
def _walk(
    graph: _Graph,
    sets: _Sets,
    policy: Array,
    seat: int,
    outputs: Any,
    by_hand: Any,
    stack: Array,
    table: Array,
    totals: Array,
) -> None:
    """Depth first. For each depth, seat and hand, `reach` is the seat's own chance of getting there with that hand.

    `value` is its reward summed over the other's hands, each weighted by its reach: by a best response, and by the
    policy. `worth` is the same for each entry.
    """
    (regrets, visits, entries, keys), (reach, value, worth) = outputs, by_hand
    hands, subsets, size, nodes = graph.hands, sets.subsets, len(graph.hands), 0
    for card in range(table[0].deck_size):
        for index in _among(sets, graph.states[card].unseen, graph.states[card].sizes[0]):
            reach[0, 0, subsets[index]] = reach[0, 1, subsets[index]] = 1
        # A row of the stack: the state, the edge being followed, the node's first index, and the history's hash.
        depth, stack[0, 0], stack[0, 1], stack[0, 3] = 0, card, -1, sets.real[1 << card] << 2
        while depth >= 0:
            state, ours = graph.states[stack[depth, 0]], worth[depth]
            mover, first, last = max(0, state.mover), widen(state.entries[0]), widen(state.entries[1])
            own_reach, own_value = reach[depth, mover], value[depth, mover]
            if stack[depth, 1] < 0:
                stack[depth, 1], stack[depth, 2], nodes = state.edges[0], nodes - first, nodes + last - first
                _arrive(graph, sets, state, reach[depth], value[depth], table[0])
            else:  # Back from a child.
                edge, below = graph.edges[stack[depth, 1]], value[depth + 1, mover]
                unseen, chance = state.unseen ^ edge.played, _chance_of_each_draw(state, edge.drawn)
                for member in range(edge.members[0], edge.members[1]):
                    entry = graph.members[member]
                    kept, best, usual = hands[entry] ^ edge.played, 0.0, 0.0
                    for index in _among(sets, unseen ^ kept, edge.drawn):
                        best, usual = best + below[kept | subsets[index], 0], usual + below[kept | subsets[index], 1]
                    ours[entry - first, 0], ours[entry - first, 1] = best * chance, usual * chance
                above, below = value[depth, 1 - mover], value[depth + 1, 1 - mover]
                for index in _among(sets, unseen, state.sizes[1 - mover]):
                    for way in range(2):
                        above[subsets[index], way] += below[subsets[index], way]
                stack[depth, 1] += 1
            by_node = stack[depth, 2]
            at = 0 if len(policy) == size else by_node

            if stack[depth, 1] < state.edges[1]:  # Go down the next edge.
                edge, next_reach = graph.edges[stack[depth, 1]], reach[depth + 1, mover]
                unseen, chance = state.unseen ^ edge.played, _chance_of_each_draw(state, edge.drawn)
                for index in _among(sets, unseen, state.sizes[1 - mover]):
                    reach[depth + 1, 1 - mover, subsets[index]] = reach[depth, 1 - mover, subsets[index]]
                for index in _among(sets, unseen, state.sizes[mover] - count_bits(edge.played) + edge.drawn):
                    next_reach[subsets[index]] = 0
                for member in range(edge.members[0], edge.members[1]):
                    entry = graph.members[member]
                    kept, weight = hands[entry] ^ edge.played, own_reach[hands[entry]] * policy[entry + at] * chance
                    for index in _among(sets, unseen ^ kept, edge.drawn):
                        next_reach[kept | subsets[index]] += weight
                code = (sets.real[edge.played] | edge.drawn) << 2 | edge.kind
                depth += 1
                stack[depth, 0], stack[depth, 1], stack[depth, 3] = (
                    edge.child,
                    -1,
                    stack[depth - 1, 3] * _MULTIPLIER + code,
                )
                continue

            for entry in range(first, last):
                own_value[hands[entry], 0] = max(own_value[hands[entry], 0], ours[entry - first, 0])
                own_value[hands[entry], 1] += policy[entry + at] * ours[entry - first, 1]
            for entry in range(first, last if seat != 1 - mover and len(regrets) + len(visits) + len(keys) else first):
                gain, reached = ours[entry - first, 1] - own_value[hands[entry], 1], own_reach[hands[entry]]
                if len(regrets) == size:  # An entry stands for many nodes, which count as the seat itself reaches them.
                    regrets[entry] += gain * (reached + 1e-3)
                elif len(regrets):
                    regrets[entry + by_node] += gain
                if len(visits):
                    visits[entry + (0 if len(visits) == size else by_node)] += reached * policy[entry + at]
                if len(keys):
                    entries[entry + by_node] = entry
                    keys[entry + by_node] = stack[depth, 3] * _MULTIPLIER + sets.real[hands[entry]]
            depth -= 1
        for index in _among(sets, graph.states[card].unseen, graph.states[card].sizes[0]):
            for each in range(4):
                totals[each // 2, each % 2] += value[0, each // 2, subsets[index], each % 2]
