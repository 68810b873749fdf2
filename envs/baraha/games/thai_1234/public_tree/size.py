"""How large a deck's public tree is, estimated without building it."""

import functools
import math

import numpy as np

from baraha.engine.compiling import kernel
from baraha.engine.exact_tree import Cost
from baraha.engine.setup import Setup
from baraha.games.thai_1234.lookup import VALUE, legal_plays
from baraha.games.thai_1234.plays import DROP, FIRST_PASS, MOST_DRAWN, slots_of, subset_played
from baraha.games.thai_1234.public_tree.graph import MOST_CARDS

MOST_DECISIONS = 40_000_000
QUICK_DECISIONS = 1_500_000
_PROBES = 300
_HANDS_A_TURN = 8  # Several, so that a probe seldom ends on one that has no play.


def cost(setup: Setup) -> Cost | None:
    if setup.players != 2:
        return None
    decisions = estimate_decisions(setup.faces, setup.stored_options["hand_size"])
    if decisions > MOST_DECISIONS:
        size = f"{setup.title} at 2 seats has about {decisions:.0e} decisions"
        return Cost(is_quick=False, too_large=f"{size}, and an exact answer takes up to {MOST_DECISIONS:,}")
    return Cost(is_quick=decisions <= QUICK_DECISIONS) if len(setup.faces) <= MOST_CARDS else None


@functools.lru_cache(64)
def estimate_decisions(deck: tuple[int, ...], hand_size: int) -> float:
    """About how many pairs of a public history and a hand have a choice."""
    generator = np.random.default_rng(0)
    return sum(_probe(deck, hand_size, generator) for _ in range(_PROBES)) / _PROBES


def _probe(deck: tuple[int, ...], hand_size: int, generator: np.random.Generator) -> float:
    """Follow one random public history, as if all others of its length were like it (Knuth 1975)."""
    turned_up, *unseen = generator.permutation(deck).tolist()
    count = int(VALUE[turned_up])
    mover_size = other_size = hand_size
    histories, decisions = float(len(deck)), 0.0
    while len(unseen) > mover_size + other_size:
        hands = [sorted(generator.permutation(unseen)[:mover_size].tolist()) for _ in range(_HANDS_A_TURN)]
        actions = [_legal_actions(hand, count) for hand in hands]
        plays = [(hand, action) for hand, legal in zip(hands, actions, strict=True) for action in legal]
        weight = histories * math.comb(len(unseen), mover_size) / _HANDS_A_TURN  # the pairs that each hand stands for
        decisions += weight * sum(len(legal) > 1 for legal in actions)
        if not plays:
            break
        decisions += weight * len(plays)  # Each play is followed by the choice of how many to draw.

        hand, action = plays[generator.integers(len(plays))]
        played = [hand[slot] for slot in slots_of(subset_played(action))]
        if action < FIRST_PASS:
            count = int(VALUE[played].sum(dtype=int))
        unseen = [card for card in unseen if card not in played]
        kept = mover_size - len(played)
        draws = 1 + min(MOST_DRAWN, hand_size - kept, len(unseen) - kept - other_size)
        # The hands that differ only in the cards kept make the same public move.
        histories = weight * len(plays) / math.comb(len(unseen), kept) * draws
        mover_size, other_size = other_size, kept + int(generator.integers(draws))
    return decisions


def _legal_actions(hand: list[int], count: int) -> list[int]:
    legal = _legal_plays(sum(1 << card for card in hand), count)
    return [action for action in range(DROP) if legal >> action & 1]


@kernel
def _legal_plays(hand: int, count: int) -> int:
    return legal_plays(hand, count)
