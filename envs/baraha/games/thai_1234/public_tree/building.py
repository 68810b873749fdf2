"""Finds the distinct public states by playing the game's own rules, breadth first, with both hands wiped.

Tables are handled as rows of uint64 words, which are quick to copy and to hash.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from baraha.engine.bits import clear, count_bits, lowest_bit, nth_bit, without_lowest
from baraha.engine.chance import STRIDE, scramble
from baraha.engine.compiling import kernel, rule
from baraha.engine.setup import Setup
from baraha.engine.table import Table, widen
from baraha.engine.tables import Tables
from baraha.games.thai_1234 import rules
from baraha.games.thai_1234.lookup import legal_plays
from baraha.games.thai_1234.plays import DROP, FIRST_DRAW, FIRST_PASS, NUM_ACTIONS, subset_played
from baraha.games.thai_1234.public_tree.graph import (
    DRAW,
    EDGE,
    PASS,
    RAISE,
    SETTLED,
    SHOWDOWN,
    STATE,
    CardSets,
    Graph,
    among,
    sum_over_nodes,
)
from baraha.games.thai_1234.table import SEAT

_HAND_SIZE = SEAT.at.hand_size
_BOTH_SEATS = 0b11
_ENTRIES_AT_A_TIME = 400_000


class Built(NamedTuple):
    graph: Graph  # which stops where the winner is settled
    tables: np.ndarray  # uint64 [states with a choice, words], from which observations are made
    table_of: np.ndarray  # for each state that has a choice, its row of `tables`
    decisions: int  # pairs of a public history and a hand that have a choice, settled or not


class _Room(NamedTuple):
    """Where `_expand` writes one batch. Edges and entries are numbered from 0 in each batch."""

    edges: np.ndarray
    members: np.ndarray
    hands: np.ndarray
    children: np.ndarray  # uint64 [edge, words]: the table that each edge leads to. The last row is their parent.
    tables: np.ndarray  # the same memory, as records
    keys: np.ndarray  # uint64 [edge]: a hash of each child
    edge_of_entry: np.ndarray
    edge_of_move: np.ndarray  # 1 + the latest edge that made each public move
    action: np.ndarray  # int64 [1], as `rules.play` takes it


def build_graph(setup: Setup, sets: CardSets) -> Built:
    room = _make_room(setup)
    layer = first_tables(setup).view(np.uint64).reshape(len(setup.faces), -1)
    parts: list[Graph] = []
    tables = []
    while len(layer):
        states, layer_below = _expand_layer(layer, sets, room, parts)
        tables.append(layer[states["choices"] > 0])
        layer = layer_below
    graph = Graph(*map(np.concatenate, zip(*parts, strict=True)))
    parts.clear()
    decisions = sum_over_nodes(graph, len(setup.faces), graph.states["choices"])

    has_choice = graph.states["choices"] > 0
    graph = _without_settled(graph)
    is_open = graph.states["mover"] >= 0
    return Built(graph, np.concatenate(tables)[is_open[has_choice]], (has_choice & is_open).cumsum() - 1, decisions)


def first_tables(setup: Setup) -> np.ndarray:
    """A record for each card that may be turned up, at which seat 0 is to move."""
    cards, dealt = len(setup.faces), 2 * setup.stored_options["hand_size"]
    tables = Tables([setup], [cards])
    tables.deal(0, None, 1, [np.roll(setup.faces, dealt - card) for card in range(cards)])
    for name in ("key", "stream", "deck"):  # Which cards are then drawn is of no account, since hands are wiped.
        tables.records[name] = 0
    return tables.records


def _make_room(setup: Setup) -> _Room:
    cards = len(setup.faces)
    size = _ENTRIES_AT_A_TIME + NUM_ACTIONS * math.comb(cards, setup.stored_options["hand_size"])  # and one state more
    children = np.empty((size, setup.game.table.itemsize // 8), np.uint64)
    return _Room(
        edges=np.empty(size, EDGE),
        members=np.empty(size, np.uint32),
        hands=np.empty(size, np.uint16),
        children=children,
        tables=children.view(setup.game.table)[:, 0],
        keys=np.empty(size, np.uint64),
        edge_of_entry=np.empty(size, np.int64),
        edge_of_move=np.empty(3 << cards, np.int64),
        action=np.zeros(1, np.int64),
    )


def _expand_layer(layer: np.ndarray, sets: CardSets, room: _Room, parts: list[Graph]) -> tuple[np.ndarray, np.ndarray]:
    """Add the states of these tables to the graph's `parts`. Returns those states, and the distinct tables below."""
    states = np.zeros(len(layer), STATE)
    first_part, first_row = len(parts), 0
    keys: list[np.ndarray] = []
    children: list[np.ndarray] = []
    while first_row < len(layer):
        room.edge_of_move.fill(0)
        end_row, edges, entries = _expand(layer, first_row, sets, states, room)
        part = Graph(
            states=states[first_row:end_row],
            edges=room.edges[:edges].copy(),
            members=room.members[:entries].copy(),
            hands=room.hands[:entries].copy(),
        )
        _number_after(parts, part)
        # Merging equal children now, as well as below, saves much memory.
        examples, child = _distinct(room.keys[:edges])
        part.edges["child"] = child + sum(len(earlier) for earlier in keys)
        keys.append(room.keys[examples])
        children.append(room.children[examples])
        parts.append(part)
        first_row = end_row

    examples, child = _distinct(np.concatenate(keys))
    first_child = sum(len(part.states) for part in parts)
    for part in parts[first_part:]:
        part.edges["child"] = first_child + child[part.edges["child"]]
    return states, np.concatenate(children)[examples]


def _number_after(earlier: list[Graph], part: Graph) -> None:
    """Number a batch's edges and entries on from those of the earlier batches."""
    edges = sum(len(batch.edges) for batch in earlier)
    entries = sum(len(batch.hands) for batch in earlier)
    part.states["edges"] += edges
    for indices in (part.states["entries"], part.edges["members"], part.members):
        indices += entries


def _distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first is, in order, and each key's index among those. Neighbours stay near in memory."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(first), first.argsort().argsort()[inverse]


def _without_settled(graph: Graph) -> Graph:
    """The graph without the edges and entries of the states whose winner is certain. It reuses the given arrays."""
    states, edges = graph.states, graph.edges
    _mark_settled(states, edges)
    is_open = states["mover"] >= 0
    is_kept = is_open.repeat(np.diff(states["entries"])[:, 0])
    renumbered = np.append(np.uint32(0), is_kept.cumsum(dtype=np.uint32))
    states["entries"] = renumbered[states["entries"]]
    edges["members"] = renumbered[edges["members"]]
    states["edges"][~is_open] = 0
    return Graph(states, edges, renumbered[graph.members[is_kept]], graph.hands[is_kept])


@kernel
def _mark_settled(states: np.ndarray, edges: np.ndarray) -> None:
    """Mark the states from which every path ends with the same reward."""
    for index in range(len(states) - 1, -1, -1):
        state = states[index]
        if state.mover >= 0:
            reward = state.reward if state.drops else states[edges[state.edges[0]].child].reward
            settled = True
            for edge in range(state.edges[0], state.edges[1]):
                child = states[edges[edge].child]
                settled &= child.mover == SETTLED and child.reward == reward
            if settled:
                state.mover, state.reward = SETTLED, reward


@rule
def _copy_words(source: np.ndarray, target: np.ndarray) -> None:
    for word in range(len(source)):
        target[word] = source[word]


@rule
def _describe(state: Any, table: Table) -> None:
    state.unseen = 0
    for card in range(table.deck_size):
        is_face_up = table.face_up >> nth_bit(table.cards, card) & 1
        state.unseen |= (1 - is_face_up) << card
    for seat in range(2):
        state.sizes[seat] = table.seats[seat, _HAND_SIZE]
    if table.over:
        state.mover = SHOWDOWN if table.still_in == _BOTH_SEATS else SETTLED
    else:
        state.mover = table.turn


@rule
def _public_move(hand: int, action: int) -> tuple[int, int, int]:
    """What the other seat sees of an action: its kind, the set of cards played and the number drawn."""
    if action >= FIRST_DRAW:
        return DRAW, 0, action - FIRST_DRAW
    played = 0
    for slot in range(count_bits(hand)):
        played |= (subset_played(action) >> slot & 1) << nth_bit(hand, slot)
    return PASS if action >= FIRST_PASS else RAISE, played, 0


@rule
def _some_hand_has_a_play(table: Table, sets: CardSets, unseen: int) -> bool:
    for index in among(sets, unseen, table.seats[table.turn, _HAND_SIZE]):
        if legal_plays(sets.real[sets.subsets[index]], table.count):
            return True
    return False


@rule
def _make_public(table: Table, sets: CardSets, unseen: int) -> None:
    """Wipe what is hidden, and at the end all that the reward does not need, so that more tables are equal."""
    if not (table.over or table.drawing or _some_hand_has_a_play(table, sets, unseen)):
        rules.drop(table)
    table.hands[0] = table.hands[1] = 0
    if table.over:
        table.count, table.winners = 0, table.still_in
        for seat in range(2):
            size = table.seats[seat, _HAND_SIZE]
            clear(table.seats[seat])
            table.seats[seat, _HAND_SIZE] = size


@rule
def _make_child(room: _Room, edge: int, action: int, sets: CardSets, unseen: int) -> None:
    """Play an action on a copy of the parent, and hash the public table that follows."""
    _copy_words(room.children[-1], room.children[edge])
    room.action[0] = action
    rules.play(room.tables[edge], room.action)
    _make_public(room.tables[edge], sets, unseen)
    key = np.uint64(0)
    for word in room.children[edge]:
        key = scramble(key + word + STRIDE)
    room.keys[edge] = key


@rule
def _list_actions(state: Any, sets: CardSets, room: _Room) -> None:
    """Add an entry for each action of each hand that the mover may hold, and an edge for each distinct public move.

    The state's ranges of entries and edges start empty, and grow.
    """
    table, mover, unseen = room.tables[-1], widen(state.mover), widen(state.unseen)
    for index in among(sets, unseen, state.sizes[mover]):
        hand = widen(sets.subsets[index])
        table.hands[mover] = sets.real[hand]
        low, high = rules.legal(table, mover)
        if low == 1 << DROP:
            state.drops = True
            continue
        state.choices += count_bits(low) + count_bits(high) > 1
        while low | high:
            if low:
                action, low = lowest_bit(low), without_lowest(low)
            else:
                action, high = 64 + lowest_bit(high), without_lowest(high)
            kind, played, drawn = _public_move(hand, action)
            move = 3 * (played | drawn) + kind
            if room.edge_of_move[move] <= state.edges[0]:  # No earlier hand of this state has made it.
                edge = room.edges[state.edges[1]]
                edge.kind, edge.played, edge.drawn, edge.members[1] = kind, played, drawn, 0
                _make_child(room, widen(state.edges[1]), action, sets, unseen ^ played)
                state.edges[1] += 1
                room.edge_of_move[move] = state.edges[1]
            room.hands[state.entries[1]] = hand
            room.edge_of_entry[state.entries[1]] = room.edge_of_move[move] - 1
            room.edges[room.edge_of_move[move] - 1].members[1] += 1
            state.entries[1] += 1


@rule
def _group_by_edge(state: Any, room: _Room) -> None:
    """A counting sort of the state's entries. Each edge's `members[1]` comes in as their number."""
    start = widen(state.entries[0])
    for index in range(state.edges[0], state.edges[1]):
        members = room.edges[index].members
        size = members[1]
        members[0] = members[1] = start
        start += size
    for entry in range(state.entries[0], state.entries[1]):
        members = room.edges[room.edge_of_entry[entry]].members
        room.members[members[1]] = entry
        members[1] += 1


@kernel
def _expand(layer: np.ndarray, row: int, sets: CardSets, states: np.ndarray, room: _Room) -> tuple[int, int, int]:
    """Fill in states from `row` on, until the room is used. Returns the next row, and the edges and entries made."""
    edges = entries = 0
    while row < len(layer) and entries < _ENTRIES_AT_A_TIME:
        state, table = states[row], room.tables[-1]
        _copy_words(layer[row], room.children[-1])
        _describe(state, table)
        state.edges[0] = state.edges[1] = edges
        state.entries[0] = state.entries[1] = entries
        if not table.over:
            _list_actions(state, sets, room)
            _group_by_edge(state, room)
            rules.drop(table)  # for the reward of the hands that have no play
        state.reward = rules.reward(table, 0)
        edges, entries = widen(state.edges[1]), widen(state.entries[1])
        row += 1
    return row, edges, entries
