"""The keywords of 1234, which make short decks: small enough to solve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from baraha.arguments import whole_number
from baraha.cards import parse_ranks
from baraha.engine.game import Options
from baraha.errors import BarahaError
from baraha.games.thai_1234.plays import HAND_LIMIT

SHORT_DECKS: dict[str, dict[str, Any]] = {
    "1234-tiny": {"ranks": "A 2 3 4", "suits": 2, "hand_size": 2},
    "1234-small": {"ranks": "A 2 3", "suits": 3, "hand_size": 3},
    "1234-medium": {"ranks": "A 3 5 8 J", "suits": 2, "hand_size": 3},
    "1234-large": {"ranks": "A 2 3 4 5 6", "suits": 2, "hand_size": 2},
}


@dataclass(frozen=True)
class Deck(Options):
    ranks: Any = None
    suits: int = 4
    hand_size: int = HAND_LIMIT

    def checked(self, players: int) -> "Deck":
        deck = Deck(
            ranks=parse_ranks(range(1, 14) if self.ranks is None else self.ranks),
            suits=whole_number("suits", self.suits, 1, 4),
            hand_size=whole_number("hand_size", self.hand_size, 1, HAND_LIMIT),
        )
        if len(deck.cards()) < (needed := players * deck.hand_size + 2):
            raise BarahaError(
                f"a deck of {len(deck.cards())} cards is too short: {players} hands of {deck.hand_size}, the card "
                f"turned up and a stock of at least one need {needed}; add ranks or suits, or lower hand_size"
            )
        return deck

    def table_fields(self) -> dict[str, Any]:
        return {"cards": sum(1 << card for card in self.cards()), "hand_limit": self.hand_size}

    def highs(self, players: int) -> dict[str, int]:
        return {"stock": len(self.cards()) - players * self.hand_size - 1}

    def cards(self) -> Sequence[int]:
        return [4 * (rank - 1) + suit for rank in self.ranks for suit in range(self.suits)]
