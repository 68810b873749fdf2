"""Another 1234 hand that fits what one seat knows. It is built from that seat's history alone, so nothing can leak."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from baraha.engine.chance import below, noise_at
from baraha.engine.compiling import kernel
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.games.thai_1234.lookup import legal_plays
from baraha.games.thai_1234.plays import DROP, FIRST_DRAW, FIRST_PASS, FIRST_RAISE, HAND_LIMIT

_PLAYS = {"raise": FIRST_RAISE, "pass": FIRST_PASS}
_TRIES_PER_HAND = 5  # Even if only one hand would do, so many tries miss it less than 1% of the time.


def redeal(hand: Hand, seat: int, chance: np.random.Generator) -> Hand:
    history, players = hand.history(seat), hand.setup.players
    hands, stock = _hidden_cards(history, seat, hand.setup, chance)
    moves, drawn = _unplay(history, seat, hands, chance)
    (turned_up,) = next(event.cards for event in history if event.kind == "turn_up")
    first = hand.dealer - 1
    for cards in hands:
        chance.shuffle(cards)
    dealt = [hands[(first + place) % players].pop() for place in range(sum(map(len, hands)))]
    return hand.replayed([*dealt, turned_up, *drawn, *stock], moves, chance.integers(2**64, dtype=np.uint64))


def _hidden_cards(
    history: Sequence[Event], seat: int, setup: Setup, chance: np.random.Generator
) -> tuple[list[list[int]], list[int]]:
    """Every seat's cards as they are now, and the stock."""
    players = setup.players
    sizes = [len(next(event.cards for event in history if event.kind == "dealt"))] * players
    hands: dict[int, list[int]] = {seat: []}
    dropped_at = {}
    for kind, who, cards, number in _facts(history):
        if kind in _PLAYS:
            sizes[who] -= len(cards)
            hands[seat] = [card for card in hands[seat] if card not in cards]
        elif kind == "draw":
            sizes[who] += number
        elif kind in ("dealt", "drawn"):
            hands[seat] += cards
        elif kind == "show":
            hands[who] = list(cards)
        elif kind == "drop" and who != seat:
            dropped_at[who] = number
    unseen = np.setdiff1d(setup.faces, [card for event in history for card in event.cards])
    # This ends, because the true cards are among the deals that it tries.
    while (set_aside := _set_aside(unseen, dropped_at, sizes, chance)) is None:
        pass
    hands |= set_aside
    left = chance.permutation(np.setdiff1d(unseen, [card for cards in hands.values() for card in cards])).tolist()
    return [hands[who] if who in hands else [left.pop() for _ in range(sizes[who])] for who in range(players)], left


def _set_aside(
    unseen: np.ndarray, dropped_at: dict[int, int], sizes: Sequence[int], chance: np.random.Generator
) -> dict[int, list[int]] | None:
    """Cards with no play for each seat that dropped, or None if those of one leave none for the next."""
    hands, left = {}, unseen.astype(np.int64)
    for who, count in dropped_at.items():
        tries = _TRIES_PER_HAND * math.comb(len(left), sizes[who])
        if not _shuffle_until_stuck(left, sizes[who], count, tries, chance.integers(2**64, dtype=np.uint64)):
            return None
        hands[who], left = left[: sizes[who]].tolist(), left[sizes[who] :]
    return hands


@kernel
def _shuffle_until_stuck(cards: np.ndarray, size: int, count: int, tries: int, stream: Any) -> bool:
    """Shuffle until the first `size` cards have no play. At a low count, that can take many thousands of tries."""
    for attempt in range(tries):
        hand = 0
        for slot in range(size):
            chosen = slot + below(noise_at(stream, HAND_LIMIT * attempt + slot), len(cards) - slot)
            cards[slot], cards[chosen] = cards[chosen], cards[slot]
            hand |= 1 << cards[slot]
        if not legal_plays(hand, count):
            return True
    return False


def _unplay(
    history: Sequence[Event], seat: int, hands: list[list[int]], chance: np.random.Generator
) -> tuple[list[tuple[int]], list[int]]:
    """Take `hands` back to the deal. Return the moves that lead from there to now, and the cards that they draw."""
    moves: list[tuple[int]] = []
    drawn: list[int] = []
    own_draw: Sequence[int] = ()
    for kind, who, cards, number in _facts(reversed(history)):
        if kind in _PLAYS:
            hands[who] = sorted([*hands[who], *cards])
            moves.append((_PLAYS[kind] - 1 + sum(1 << hands[who].index(card) for card in cards),))
        elif kind == "drawn":
            own_draw = cards
        elif kind == "draw":
            taken = (list(own_draw) if who == seat else chance.permutation(hands[who]).tolist())[:number]
            hands[who] = [card for card in hands[who] if card not in taken]
            drawn += taken
            moves.append((FIRST_DRAW + number,))
        elif kind == "drop":
            moves.append((DROP,))
    return moves[::-1], drawn[::-1]


def _facts(events: Iterable[Event]) -> Iterator[tuple[str, int, tuple[int, ...], int]]:
    return ((event.kind, event.seat or 0, event.cards, event.number or 0) for event in events)
