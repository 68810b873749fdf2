"""Keys for the decisions of a policy that goes by history. Solutions store them, so the hash is frozen.

    key = 0, and then for each code:  key = (key * MULTIPLIER + code) mod 2^64

The codes are the card turned up, each public move, and last the seat's hand. A seat at a table computes its key from
its events, and `list_nodes` computes the same for the whole tree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baraha.engine.compiling import kernel
from baraha.engine.game import Event
from baraha.games.thai_1234.observation import hand_of
from baraha.games.thai_1234.public_tree.graph import DRAW, PASS, RAISE, CardSets, Graph

_MULTIPLIER = 0x1B873593CC9E2D51
_KINDS = {"turn_up": RAISE, "raise": RAISE, "pass": PASS, "draw": DRAW}


class Nodes(NamedTuple):
    """A row for each entry of each node, in the order of the walk."""

    entries: np.ndarray  # uint32
    keys: np.ndarray  # uint64


def decision_key(history: Sequence[Event], observation: np.ndarray) -> int:
    """The key of a seat that knows these events and has this observation."""
    key = 0
    for event in history:
        if event.kind in _KINDS:
            what = (event.number or 0) if event.kind == "draw" else sum(1 << card for card in event.cards)
            key = key * _MULTIPLIER + (what << 2 | _KINDS[event.kind])
    hand = sum(1 << card for card in hand_of(observation))
    return (key * _MULTIPLIER + hand) % 2**64


def list_nodes(graph: Graph, sets: CardSets, deals: int, size: int) -> Nodes:
    nodes = Nodes(np.empty(size, np.uint32), np.empty(size, np.uint64))
    # Each node on a path leaves at most its state's edges waiting, and a path has at most two nodes a card.
    waiting = np.empty(((2 * deals + 2) * int(np.diff(graph.states["edges"]).max()) + 1, 2), np.int64)
    _list_nodes(graph, sets.real, deals, waiting, nodes)
    return nodes


@kernel
def _list_nodes(graph: Graph, real: np.ndarray, deals: int, waiting: np.ndarray, nodes: Nodes) -> None:
    """Depth first. `waiting` is a stack of the nodes still to visit: each one's state, and the hash of its history."""
    row = 0
    for deal in range(deals):
        waiting[0, 0], waiting[0, 1] = deal, real[1 << deal] << 2 | RAISE
        height = 1
        while height:
            height -= 1
            state, key = graph.states[waiting[height, 0]], waiting[height, 1]
            for entry in range(state.entries[0], state.entries[1]):
                nodes.entries[row] = entry
                nodes.keys[row] = key * _MULTIPLIER + real[graph.hands[entry]]
                row += 1
            for index in range(np.int64(state.edges[1]) - 1, np.int64(state.edges[0]) - 1, -1):
                edge = graph.edges[index]
                code = (real[edge.played] | edge.drawn) << 2 | edge.kind
                waiting[height, 0], waiting[height, 1] = edge.child, key * _MULTIPLIER + code
                height += 1
