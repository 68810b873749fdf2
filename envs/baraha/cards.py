"""Card numbers and their names. A card is `4 * (rank - 1) + suit`, with ranks A=1 to K=13 and suits c, d, h, s."""

from collections.abc import Iterable
from numbers import Integral

from baraha.errors import BarahaError, WrongTypeError, quoted

RANK_NAMES = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUIT_LETTERS = "cdhs"
SUIT_SYMBOLS = "♣♦♥♠"

_RANKS = {name: rank for rank, name in enumerate(RANK_NAMES, start=1)} | {"T": 10}
_SUITS = {sign: suit for signs in ("CDHS", SUIT_SYMBOLS, "♧♢♡♤") for suit, sign in enumerate(signs)}
_NUMBERS = {str(number): number for number in range(52)}
# A byte-order mark, a zero-width space, and the selectors that phones put after a suit symbol.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\ufe0e\ufe0f"))


def rank_of(card: int) -> int:
    return card // 4 + 1


def suit_of(card: int) -> int:
    return card % 4


def card_name(card: int) -> str:
    return RANK_NAMES[card // 4] + SUIT_LETTERS[card % 4]


def card_names(cards: Iterable[int]) -> str:
    return " ".join(map(card_name, cards))


def split_typed(text: str) -> list[str]:
    """Split typed cards or ranks at commas and white space."""
    return text.translate(_INVISIBLE).replace(",", " ").split()


def parse_rank(rank: object) -> int:
    """Read a rank given as 1 to 13, or typed as `A`, `7`, `10`, `t`, `K` or `13`."""
    if isinstance(rank, str):
        typed = _tidy(rank)
        if 1 <= (number := _RANKS.get(typed) or _NUMBERS.get(typed, 0)) <= 13:
            return number
    if isinstance(rank, Integral) and not isinstance(rank, bool) and 1 <= int(rank) <= 13:
        return int(rank)
    raise BarahaError(f"{quoted(rank)} is not a rank; use 1 to 13, or A, 2 to 10, J, Q, K")


def parse_card(card: object) -> int:
    """Read a card given as 0 to 51, or typed as `7s`, `10H`, `Th` or `A♣`."""
    if isinstance(card, str):
        typed = _tidy(card)
        if typed[:-1] in _RANKS and typed[-1] in _SUITS:
            return 4 * (_RANKS[typed[:-1]] - 1) + _SUITS[typed[-1]]
    elif isinstance(card, Integral) and not isinstance(card, bool) and 0 <= int(card) < 52:
        return int(card)
    raise BarahaError(f"{quoted(card)} is not a card; use 0 to 51, or a rank and a suit such as 7s, 10H or A♣")


def parse_cards(cards: object) -> list[int]:
    """Read a list of cards, one text that holds them all, or the lines of a file."""
    if isinstance(cards, str):
        cards = [cards]
    if not isinstance(cards, Iterable) or isinstance(cards, bytes) or getattr(cards, "ndim", 1) == 0:
        raise WrongTypeError(f"expected a list of cards, not {quoted(cards)}")
    words: list[object] = []
    for entry in cards:
        words += split_typed(entry) if isinstance(entry, str) else [entry]
    # Among typed cards, a bare number is more likely a rank whose suit was forgotten.
    if all(isinstance(word, str) and word.isdigit() for word in words):
        words = [_NUMBERS.get(str(word), word) for word in words]
    return [parse_card(word) for word in words]


def _tidy(text: str) -> str:
    return text.translate(_INVISIBLE).strip().upper()
