"""Drawing for high card, which settles the seats and who deals."""

import random
from collections import Counter
from collections.abc import Iterable

from baraha.cards import rank_of


def draw_for_high_card(players: Iterable[int], rng: random.Random) -> list[dict[int, int]]:
    """Each round's card for those who drew in it. Players with equal ranks draw again until all ranks differ."""
    rounds: list[dict[int, int]] = []
    held: dict[int, int] = {}
    drawing = list(players)
    while drawing:
        deck = [card for card in range(52) if card not in held.values()]
        rounds.append(dict(zip(drawing, rng.sample(deck, len(drawing)), strict=True)))
        held |= rounds[-1]
        holders = Counter(map(rank_of, held.values()))
        drawing = [player for player, card in held.items() if holders[rank_of(card)] > 1]
    return rounds


def last_cards(rounds: list[dict[int, int]]) -> dict[int, int]:
    """The card that each player ended with, from the highest to the lowest."""
    held = {player: card for drawn in rounds for player, card in drawn.items()}
    return dict(sorted(held.items(), key=lambda pair: -pair[1]))
