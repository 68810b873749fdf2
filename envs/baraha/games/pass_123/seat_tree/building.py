"""Lists one seat's information states in a short round, a layer for each number of passes made.

A seat recalls its own actions, the rank of each card that it has seen, and the pass that brought it. It ignores suits,
so two seen cards of one rank are one choice. Here a card is written as the seat knows it: its rank, from 0, or
`UNSEEN + j` if it arrived on pass j, from 0, and has not been seen. In ascending order, those are the seat's slots.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from baraha.engine.bits import clear
from baraha.engine.chance import hash_rows
from baraha.engine.compiling import kernel
from baraha.engine.setup import Setup
from baraha.games.pass_123 import rules
from baraha.games.pass_123.observation import OBSERVATION, observe
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN, HAND_SIZE

UNSEEN = 16
SUITS = 4
ROWS_AT_A_TIME = 16_384


class Histories(NamedTuple):
    """N private histories of t passes each."""

    dealt: np.ndarray  # int8 [N], an index into `first_hands`
    hand: np.ndarray  # int8 [N, 4], the card in each slot now
    actions: np.ndarray  # int8 [N, t]
    received: np.ndarray  # int8 [N, t]
    passed: np.ndarray  # int8 [N, t]
    parent: np.ndarray  # int32 [N], the history one pass earlier, in the layer before

    def take(self, rows: np.ndarray) -> "Histories":
        return Histories(*(column[rows] for column in self))

    def has_set(self) -> np.ndarray:
        """bool [N]: the seat has seen four of a kind. No two unseen cards are written alike."""
        return self.hand[:, 0] == self.hand[:, -1]

    def first_slots(self) -> np.ndarray:
        """[N, 4]: for each slot, the lowest slot that holds the same rank. Only those are choices of their own."""
        return (self.hand[:, :, None] == self.hand[:, None, :]).argmax(axis=2)


@dataclass(frozen=True)
class Layer:
    """The information states after t passes. With R ranks there are S = R^t sequences of t ranks."""

    histories: Histories
    # [N, first hands * S * S]: 1 where a state may really be that first hand, received sequence and passed sequence.
    # A state with k unseen cards, whether held or passed on, has R^k of them.
    compatible: csr_array
    observation_of: np.ndarray  # int32 [N], an index into `examples`
    examples: np.ndarray  # a state for each distinct observation


def first_hands(ranks: int) -> np.ndarray:
    """int8 [H, 4]: every hand that may be dealt, as ascending ranks."""
    return np.array(list(itertools.combinations_with_replacement(range(ranks), HAND_SIZE)), np.int8)


def build_layers(setup: Setup) -> list[Layer]:
    """A layer for each number of passes from 0 to the limit. After the last pass there may still be a race."""
    hands = first_hands(setup.players)
    no_passes = np.zeros((len(hands), 0), np.int8)
    dealt = np.arange(len(hands), dtype=np.int8)
    histories = Histories(dealt, hands, no_passes, no_passes, no_passes, np.zeros(len(hands), np.int32))
    layers = [_layer(setup, histories)]
    for _ in range(setup.stored_options["max_passes"]):
        histories = _after_one_pass(setup, histories)
        layers.append(_layer(setup, histories))
    return layers


def observations_of(setup: Setup, histories: Histories) -> np.ndarray:
    """int8 [N, D]: what the environment shows the seat after each history, while the round goes on."""
    table = np.zeros(1, setup.game.table)
    setup.lay_out(table)
    # The rank of a card that stays unseen shows in no observation, so any will do.
    arrivals = np.where(histories.received < UNSEEN, histories.received, np.int8(0))
    hands = first_hands(setup.players)[histories.dealt]
    table_actions = np.full(setup.players, FIRST_WATCH, np.int64)
    observations = np.zeros((len(hands), OBSERVATION.size), np.int8)
    _replay(table, hands, histories.actions, arrivals, table_actions, observations)
    return observations


def _layer(setup: Setup, histories: Histories) -> Layer:
    keys = np.empty(len(histories.dealt), np.uint64)
    for first in range(0, len(keys), ROWS_AT_A_TIME):
        rows = np.arange(first, min(first + ROWS_AT_A_TIME, len(keys)))
        keys[rows] = hash_rows(observations_of(setup, histories.take(rows)))
    _, examples, observation_of = np.unique(keys, return_index=True, return_inverse=True)
    return Layer(histories, _compatible(histories, setup.players), observation_of.astype(np.int32), examples)


def _after_one_pass(setup: Setup, histories: Histories) -> Histories:
    """Every history that can follow these."""
    passes = histories.actions.shape[1]
    is_choice = (histories.first_slots() == np.arange(HAND_SIZE)) & ~histories.has_set()[:, None]
    gazes = 2 if setup.stored_options["attention"] else 1
    parent, action = np.nonzero(np.tile(is_choice, gazes))
    before = histories.take(parent)

    # The arriving card takes the place of the one that leaves, and stays unseen for now.
    rows, slot = np.arange(len(parent)), action % HAND_SIZE
    arriving = np.full(len(parent), UNSEEN + passes, np.int8)
    hand = before.hand.copy()
    hand[rows, slot] = arriving
    after = Histories(
        dealt=before.dealt,
        hand=hand,
        actions=np.column_stack([before.actions, action.astype(np.int8)]),
        received=np.column_stack([before.received, arriving]),
        passed=np.column_stack([before.passed, before.hand[rows, slot]]),
        parent=parent.astype(np.int32),
    )
    for arrival in range(passes + 1):
        after = _revealed(after, arrival, setup.players)
    after.hand.sort(axis=1)
    return after.take(np.flatnonzero(_is_possible(after, setup.players)))


def _revealed(histories: Histories, arrival: int, ranks: int) -> Histories:
    """Where the seat has just looked, and holds the card of pass `arrival` unseen, a history for each rank of it."""
    unseen = UNSEEN + arrival
    sees_it = (histories.actions[:, -1] < FIRST_WATCH) & (histories.hand == unseen).any(axis=1)
    source, rank = _fan_out(sees_it, ranks)
    revealed = histories.take(source)
    is_that_card = sees_it[source, None] & (revealed.hand == unseen)
    np.copyto(revealed.hand, rank[:, None], where=is_that_card)
    np.copyto(revealed.received[:, arrival], rank, where=sees_it[source])
    return revealed


def _is_possible(histories: Histories, players: int) -> np.ndarray:
    """bool [N]: False where the seat would have met a fifth card of some rank. No bot is asked about those.

    A card that is passed on takes a lap of `players - 1` more passes to come back. Until then it is one of the four.
    """
    possible = np.ones(len(histories.dealt), bool)
    hands, lap = first_hands(players), players - 1
    for rank in range(players):
        met = (hands == rank).sum(axis=1, dtype=np.int8)[histories.dealt]
        for number in range(histories.actions.shape[1]):
            if number >= lap:
                met -= histories.passed[:, number - lap] == rank
            met += histories.received[:, number] == rank
            possible &= met <= SUITS
    return possible


def _compatible(histories: Histories, ranks: int) -> csr_array:
    """See `Layer.compatible`. A sequence of ranks is a number in base R, whose lowest digit is the first pass."""
    count, passes = histories.actions.shape
    sequences = ranks**passes
    digits = ranks ** np.arange(passes, dtype=np.int32)

    def known_part(cards: np.ndarray) -> np.ndarray:
        return np.where(cards < UNSEEN, cards, np.int8(0)) @ digits

    column = histories.dealt.astype(np.int32) * sequences + known_part(histories.received)
    column = column * sequences + known_part(histories.passed)
    state = np.arange(count, dtype=np.int32)
    for arrival in range(passes):
        # An unseen card is a digit of the received sequence, and of the passed one too if it has gone on.
        stride = digits[arrival] * sequences + (histories.passed == UNSEEN + arrival) @ digits
        source, rank = _fan_out(histories.received[state, arrival] >= UNSEEN, ranks)
        state = state[source]
        column = column[source] + rank * stride[state]
    starts = np.searchsorted(state, np.arange(count + 1, dtype=np.int32)).astype(np.int32)
    shape = (count, len(first_hands(ranks)) * sequences**2)
    return csr_array((np.ones(len(column)), column, starts), shape=shape)


def _fan_out(branches: np.ndarray, ranks: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row once, or once for each rank where `branches` is true. Returns the rows, in order, and the ranks."""
    source = np.arange(len(branches), dtype=np.int32).repeat(np.where(branches, ranks, 1))
    rank = np.zeros(len(source), np.int8)
    rank[branches[source]] = np.tile(np.arange(ranks, dtype=np.int8), np.count_nonzero(branches))
    return source, rank


@kernel
def _replay(
    records: np.ndarray,
    hands: np.ndarray,
    actions: np.ndarray,
    arrivals: np.ndarray,
    table_actions: np.ndarray,
    observations: np.ndarray,
) -> None:
    """Play each history in seat 0 by the game's own rules, and write its observation.

    The other seats watch the table and pass their first slot. The last of them is given the card that is to arrive.
    """
    table = records[0]
    others = (1 << table.players) - 2
    for row in range(len(hands)):
        for slot in range(HAND_SIZE):
            table.hands[0, slot] = SUITS * hands[row, slot]
        clear(table.memory[0])
        table.trails[0] = table.passes = 0
        for number in range(actions.shape[1]):
            table.hands[table.players - 1, 0] = SUITS * arrivals[row, number]
            table_actions[0] = actions[row, number]
            table.watchers = others | (FIRST_WATCH <= actions[row, number] < HAND_DOWN)
            rules.pass_cards(table, table_actions)
        observe(table, 0, observations[row])
