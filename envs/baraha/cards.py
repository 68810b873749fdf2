"""Card numbers and their names. A card is `4 * (rank - 1) + suit`, with ranks A=1 to K=13 and suits c, d, h, s."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    """A card's number in words, such as `Ks`."""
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


def parse_ranks(given: object) -> tuple[int, ...]:
    """Read different ranks from a list or from one text, and return them ascending."""
    if isinstance(given, str):
        given = split_typed(given)
    if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes) or getattr(given, "ndim", 1) == 0:
        raise WrongTypeError(f"ranks must be a list such as [5, 6, 7] or 'J,Q,K', not {quoted(given)}")
    ranks: list[int] = []
    for rank in given:
        try:
            ranks.append(parse_rank(rank))
        except BarahaError as error:
            raise BarahaError(f"ranks: {error}") from None
        if ranks[-1] in ranks[:-1]:
            raise BarahaError(f"ranks must be different, and {RANK_NAMES[ranks[-1] - 1]} is named twice")
    return tuple(sorted(ranks))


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
    if not isinstance(cards, Iterable) or isinstance(cards, Mapping | bytes) or getattr(cards, "ndim", 1) == 0:
        raise WrongTypeError(f"expected a list of cards, not {quoted(cards)}")
    words: list[object] = []
    for entry in cards:
        words += split_typed(entry) if isinstance(entry, str) else [entry]
    # Among typed cards, a bare number is more likely a rank whose suit was forgotten.
    if all(isinstance(word, str) and word.isdigit() for word in words):
        words = [_NUMBERS.get(str(word), word) for word in words]
    return [parse_card(word) for word in words]


def parse_card_or_rank(word: str) -> tuple[int | None, int]:
    """A word's card, if it has a suit, and its rank."""
    try:
        return None, parse_rank(word)
    except BarahaError:
        try:
            card = parse_card(word)
        except BarahaError:
            raise BarahaError(f"{word[:20]!r} is not a card, such as 7, 10h or A.") from None
    return card, rank_of(card)


def pick_cards(
    words: Sequence[str],
    hand: Sequence[int],
    suits_matter: bool = True,
    name: Callable[[int], str] = card_name,
) -> list[int]:
    """The cards of a hand that words such as `7s` name. A bare rank will do where it leaves no choice that matters."""
    picked: list[int] = []
    ranks = Counter[int]()
    for word in words:
        card, rank = parse_card_or_rank(word)
        if card is None:
            ranks[rank] += 1
        elif card in picked:
            raise BarahaError(f"You named {name(card)} twice.")
        elif card not in hand:
            raise BarahaError(f"You do not hold {name(card)}.")
        else:
            picked.append(card)
    for rank, wanted in ranks.items():
        held, called = [card for card in hand if rank_of(card) == rank and card not in picked], RANK_NAMES[rank - 1]
        if len(held) < wanted:
            has_some = any(rank_of(card) == rank for card in hand)
            raise BarahaError(f"You do not hold that many of rank {called}." if has_some else f"You hold no {called}.")
        if len(held) > wanted and suits_matter:
            *others, last = map(name, held)
            raise BarahaError(f"Which {called}? Add the suit: {', '.join(others)} or {last}.")
        picked += held[:wanted]
    return sorted(picked)


def _tidy(text: str) -> str:
    return text.translate(_INVISIBLE).strip().upper()
