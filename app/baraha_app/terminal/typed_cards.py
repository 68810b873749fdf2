"""From typed words to the cards of a hand."""

from collections import Counter
from collections.abc import Sequence

from baraha.cards import RANK_NAMES, parse_card, parse_rank, rank_of
from baraha.errors import BarahaError
from baraha_app.hosts.host import RefusedError
from baraha_app.hosts.phrases import listed, shown


def pick_cards(words: Sequence[str], hand: Sequence[int], suits_matter: bool = True) -> list[int]:
    """The cards that words such as `7s` name. A bare rank will do where it leaves no choice that matters."""
    picked: list[int] = []
    ranks = Counter[int]()
    for word in words:
        card, rank = _read(word)
        if card is None:
            ranks[rank] += 1
        elif card in picked:
            raise RefusedError(f"You named {shown([card])} twice.")
        elif card not in hand:
            raise RefusedError(f"You do not hold {shown([card])}.")
        else:
            picked.append(card)
    for rank, wanted in ranks.items():
        held = [card for card in hand if rank_of(card) == rank and card not in picked]
        name = RANK_NAMES[rank - 1]
        if len(held) < wanted:
            has_some = any(rank_of(card) == rank for card in hand)
            raise RefusedError(f"You do not hold that many of rank {name}." if has_some else f"You hold no {name}.")
        if len(held) > wanted and suits_matter:
            raise RefusedError(f"Which {name}? Add the suit: {listed([shown([card]) for card in held], 'or')}.")
        picked += held[:wanted]
    return sorted(picked)


def _read(word: str) -> tuple[int | None, int]:
    """A word's card, if it has a suit, and its rank."""
    try:
        return None, parse_rank(word)
    except BarahaError:
        try:
            card = parse_card(word)
        except BarahaError:
            raise RefusedError(f"{word[:20]!r} is not a card, such as 7, 10h or A. Type help for more.") from None
    return card, rank_of(card)
