"""The graph of public states, in which the public tree is stored.

- A *state* is all that both seats can see now. Many public histories lead to one state.
- A *node* is one public history: a path through the graph. Nodes are never stored, only walked.
- An *edge* is a public move: these cards played, or so many drawn.
- An *entry* is a legal action of one hand in one state. A hand's entries are neighbours, in ascending order of action.

A set of cards, such as a hand, has a bit for each card of the short deck.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from baraha.engine.bits import count_bits
from baraha.engine.compiling import kernel, rule
from baraha.games.thai_1234.plays import HAND_LIMIT

MOST_CARDS = 16  # A set of cards is a uint16.
RAISE, PASS, DRAW = range(3)  # the kinds of edge
SETTLED, SHOWDOWN = -1, -2  # in place of a mover: the winner is certain, or depends only on the two hands
_SIZES = HAND_LIMIT + 1

STATE = np.dtype(
    [
        ("entries", "u4", 2),  # a range
        ("edges", "u4", 2),  # a range
        ("unseen", "u2"),  # the cards that are not face up
        ("choices", "u2"),  # how many hands have more than one legal action
        ("sizes", "u1", 2),  # of each seat's hand
        ("mover", "i1"),
        ("drops", "?"),  # some hands have no play
        ("reward", "f4"),  # seat 0's, once settled or if the mover drops
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("child", "u4"),  # a state
        ("members", "u4", 2),  # a range of `Graph.members`
        ("played", "u2"),
        ("drawn", "u1"),
        ("kind", "u1"),
    ],
    align=True,
)


class Graph(NamedTuple):
    """A state comes before all that follow it. The first are the deals, one for each card that may be turned up."""

    states: np.ndarray  # STATE
    edges: np.ndarray  # EDGE
    members: np.ndarray  # uint32: the entries again, grouped by the edge that they take
    hands: np.ndarray  # uint16: the hand of each entry


class CardSets(NamedTuple):
    """For every set of cards, its subsets of each size up to a hand's. Read it with `among`."""

    real: np.ndarray  # int64: each set again, with a bit for each card of the full deck
    starts: np.ndarray  # uint32
    subsets: np.ndarray  # uint16


def card_sets(faces: Sequence[int], hand_size: int) -> CardSets:
    cards = len(faces)
    holds_card = np.arange(1 << cards)[:, None] >> np.arange(cards) & 1
    # Each hand is a subset of every set that adds any of the other cards to it.
    subsets = sum(math.comb(cards, size) * 2 ** (cards - size) for size in range(hand_size + 1))
    sets = CardSets(
        real=holds_card @ (1 << np.array(faces)),
        starts=np.zeros((_SIZES << cards) + 1, np.uint32),
        subsets=np.empty(subsets, np.uint16),
    )
    _list_subsets(hand_size, sets.starts, sets.subsets)
    return sets


def sum_over_nodes(graph: Graph, deals: int, by_state: np.ndarray) -> int:
    """The sum of a number over the whole tree, in which a state counts once for each path to it."""
    below = by_state.astype(np.int64)
    _add_children(graph.states, graph.edges, below)
    return int(below[:deals].sum())


@rule
def among(sets: CardSets, cards: int, size: int) -> Any:
    """The indices in `sets.subsets` of each way to take `size` of these cards. Unsigned indices are quicker."""
    index = np.uint64(_SIZES * cards + size)
    return range(sets.starts[index], sets.starts[index + np.uint64(1)])


@kernel
def _list_subsets(largest: int, starts: np.ndarray, subsets: np.ndarray) -> None:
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
            subset = (subset - 1) & cards  # the next lower subset
        starts[index + 1] = count


@kernel
def _add_children(states: np.ndarray, edges: np.ndarray, below: np.ndarray) -> None:
    for state in range(len(states) - 1, -1, -1):
        for edge in range(states[state].edges[0], states[state].edges[1]):
            below[state] += below[edges[edge].child]
