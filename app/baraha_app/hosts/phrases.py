"""Small pieces of English."""

import re
from collections.abc import Iterable, Sequence

from baraha.cards import SUIT_LETTERS, SUIT_SYMBOLS, card_names

YOU = "You"
_TYPED_CARD = re.compile(r"\b(10|[2-9AJQK])([cdhs])\b")


def with_symbols(text: str) -> str:
    """A text with each card such as `7s` written as `7♠`."""
    return _TYPED_CARD.sub(lambda card: card[1] + SUIT_SYMBOLS[SUIT_LETTERS.index(card[2])], text)


def shown(cards: Iterable[int]) -> str:
    return with_symbols(card_names(cards))


def does(name: str, verb: str) -> str:
    """`You pass` or `Greedy passes`."""
    return f"{name} {verb}" + ("" if name == YOU else "es" if verb.endswith("s") else "s")


def listed(items: Sequence[str], joint: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {joint} {items[-1]}"
