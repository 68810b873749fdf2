"""Reading cards out of an English sentence, for the games' parsers.

A parser takes the phrases that it knows out of a `Sentence`, and then reads what is left as cards. Any word that it
does not know is refused, never skipped. That is what keeps "not the queen" and "7s or 4h" from being played.
"""

import itertools
import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from baraha.cards import RANK_NAMES, SUIT_LETTERS, SUIT_SYMBOLS, rank_of, suit_of
from baraha.errors import BarahaError, quoted

NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

# No card is written 1, 11, 12 or 13. Those are more likely a total, or a line of somebody's numbered menu.
_RANK_WORDS = {word: rank for rank, word in enumerate(("ace", *NUMBER_WORDS[2:], "jack", "queen", "king"), start=1)}
_RANK_SIGNS = {name.lower(): rank for rank, name in enumerate(RANK_NAMES, start=1)} | {"t": 10}
_RANKS = _RANK_WORDS | _RANK_SIGNS
_SUIT_WORDS = ("clubs", "diamonds", "hearts", "spades")
_SUITS = {sign: suit for signs in (SUIT_LETTERS, SUIT_SYMBOLS, _SUIT_WORDS) for suit, sign in enumerate(signs)}
_COPIES = {"one of": 1, "both": 2, "pair of": 2, "two": 2, "2": 2, "three": 3, "3": 3, "four": 4, "4": 4}
_SAME_SIGNS = str.maketrans("♧♢♡♤\u2019\u2013\u2014", SUIT_SYMBOLS + "'--")
_MOST_READINGS = 64

_TOKEN = re.compile(rf"[a-z0-9]+(?:'[a-z]+|[{SUIT_SYMBOLS}])?|->|\S")
_DECORATION = frozenset("\"'`*_[]{}\u2018\u201c\u201d")

_RANK = "|".join(_RANKS)
_RANK_SIGN = "|".join(_RANK_SIGNS)
_RANK_WORD = "|".join(_RANK_WORDS)
_SUIT_WORD = "|".join(_SUIT_WORDS)
_TYPED_CARD = rf"(?:{_RANK_SIGN})[{SUIT_LETTERS}{SUIT_SYMBOLS}]"
_ANY_CARD = rf"(?:{_TYPED_CARD}|{_RANK})"


class CardName(NamedTuple):
    """A card as somebody named it. What they left unsaid is None."""

    rank: int | None
    suit: int | None = None

    def fits(self, card: int) -> bool:
        return self.rank in (None, rank_of(card)) and self.suit in (None, suit_of(card))

    def __str__(self) -> str:
        if self.rank is None:
            return _SUIT_WORDS[self.suit or 0]
        return RANK_NAMES[self.rank - 1] + ("" if self.suit is None else SUIT_LETTERS[self.suit])


# One way to understand some words: the cards that they then name.
Reading = tuple[CardName, ...]


class Sentence:
    """A lower-case text, of which `rest` has not been understood yet. Single spaces part its words and signs."""

    def __init__(self, text: str) -> None:
        tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).translate(_SAME_SIGNS))
        self.rest = " ".join(token for token in tokens if token not in _DECORATION)

    def find(self, pattern: str) -> re.Match[str] | None:
        """The first phrase of whole words that matches."""
        return re.search(_whole_words(pattern), self.rest)

    def take(self, pattern: str) -> list[str]:
        """Remove each phrase that matches. Returns the pattern's one group for each, or else the phrases."""
        taken = re.findall(_whole_words(pattern), self.rest)
        # A comma holds the place, so that the words on either side do not run together into a new phrase.
        self.rest = re.sub(_whole_words(pattern), ",", self.rest)
        return taken

    def read_cards(self, ignored: Collection[str], ranks_held: Sequence[int]) -> list[Reading]:
        """Every reading of the rest as cards, the plainest first. "a 5" is a five, or else an ace and a five.

        Args:
            ignored: The words and signs that may stand between cards.
            ranks_held: The rank of each card in the hand, which says how many cards "my fives" are.
        """
        words = self.rest.split()
        phrases: list[list[Reading]] = []
        position = 0
        while position < len(words):
            if words[position] in ignored:
                position += 1
                continue
            previous = words[position - 1] if position else None
            phrase, readings = _next_cards(" ".join(words[position:]), previous, ranks_held)
            phrases.append(readings)
            position += len(phrase.split())
        if math.prod(map(len, phrases)) > _MOST_READINGS:
            raise BarahaError("it names too many cards")
        return [sum(choice, ()) for choice in itertools.product(*phrases)]


def _whole_words(pattern: str) -> str:
    return rf"(?<!\S)(?:{pattern})(?!\S)"


def _next_cards(text: str, previous: str | None, ranks_held: Sequence[int]) -> tuple[str, list[Reading]]:
    """The phrase that starts a text, and its readings with the plainest first. `previous` is the word before it."""

    def starts(pattern: str) -> re.Match[str] | None:
        return re.match(_whole_words(pattern), text)

    def all_held(rank: int) -> Reading:
        return (CardName(rank),) * max(2, ranks_held.count(rank))

    if found := starts(r"([234]) (10|[2-9ajqk])s"):  # "2 5s": a two and the five of spades, or two fives
        number, rank = int(found[1]), _RANKS[found[2]]
        return found[0], [(CardName(number), CardName(rank, _SUITS["s"])), (CardName(rank),) * number]
    if found := starts(rf"({'|'.join(_COPIES)})(?: of)?(?: my| the)? ({_RANK})(?:'s|e?s)"):  # "pair of kings"
        return found[0], [(CardName(_RANKS[found[2]]),) * _COPIES[found[1]]]
    if found := starts(rf"(two|three|2|3) ({_SUIT_WORD})"):  # "three hearts": three of that suit, or one card
        number, suit = _COPIES[found[1]], _SUITS[found[2]]
        return found[0], [(CardName(None, suit),) * number, (CardName(number, suit),)]
    if found := starts(rf"({_RANK})(?: of)? ({_SUIT_WORD}|[{SUIT_SYMBOLS}])"):  # "seven of spades"
        return found[0], [(CardName(_RANKS[found[1]], _SUITS[found[2]]),)]
    if found := starts(_TYPED_CARD):
        card = CardName(_RANKS[found[0][:-1]], _SUITS[found[0][-1]])
        if previous in ("my", "the") and found[0].endswith("s"):  # "my 5s": the five of spades, or my fives
            return found[0], [(card,), all_held(_RANKS[found[0][:-1]])]
        return found[0], [(card,)]
    if found := starts(rf"({_RANK_WORD})e?s|({_RANK_SIGN})'s"):  # "fives"
        return found[0], [all_held(_RANKS[found[1] or found[2]])]
    if starts(r"a pair"):
        return "a", [()]
    if starts(rf"a {_ANY_CARD}") and previous not in ("an", "my", "the"):
        ace: Reading = (CardName(_RANKS["a"]),)
        in_a_list = previous is None or starts(rf"a {_ANY_CARD} {_ANY_CARD}")  # "A 5", or "with A 4 6"
        return "a", [ace, ()] if in_a_list else [(), ace]
    if found := starts(_RANK):
        return found[0], [(CardName(_RANKS[found[0]]),)]
    word = text.split()[0]
    if word.isdigit():
        raise BarahaError(f"no card is written {word[:20]}; the ranks are A, 2 to 10, J, Q and K")
    raise BarahaError(f"{quoted(word)} is not part of a move")
