"""The 1234 actions that a sentence can mean, such as "raise with a 7 and a 4" or "draw two cards"."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from baraha.cards import card_names, rank_of, suit_of
from baraha.errors import BarahaError
from baraha.games.sentences import NUMBER_WORDS, CardName, Reading, Sentence
from baraha.games.thai_1234.plays import (
    DROP,
    FIRST_DRAW,
    FIRST_PASS,
    FIRST_RAISE,
    MOST_DRAWN,
    is_raise,
    passes_by_rank,
    passes_by_suit,
)

_NUMBERS = {word: number for number, word in enumerate(NUMBER_WORDS)} | {"no": 0, "none": 0, "nothing": 0}
_NUMBER = rf"[0-9]{{1,2}}|{'|'.join(_NUMBERS)}"
_AMOUNT = rf"(?P<number>{_NUMBER}|a(?= card))(?: more| new)?(?: cards?)?(?: from the (?:stock|deck))?"
_DRAW = r"(?:draw(?:s|ing)?|take|pick up)(?: :)?"
_NO_DRAW = r"(?:(?:do not|don't|won't|not|no) draw|stand pat)(?: any)?(?: cards)?"
_DROP = r"drop(?:s|ping)?(?: out)?(?: of the hand)?"
_RAISE = r"rais(?:e|es|ing)"
_PASS = r"pass(?:es|ing)?"
_PLAY = r"play(?:s|ing)?|put down|use|using"
_TOTAL = r"(?:to|for|making|makes?|=|->|(?:for |to )?(?:a |the )?(?:total|sum|count)(?: of| :)?|totall?ing)"
_IGNORED = frozenset({",", "+", "&", "-", "and", "plus", "with", "an", "one", "the", "my"})
_ACE_OF_SPADES = 3


@dataclass(frozen=True)
class _Play:
    """Some cards of the hand, ascending, played as a raise or as a pass play."""

    cards: tuple[int, ...]
    raises: bool

    def is_legal(self, count: int) -> bool:
        ranks = [rank_of(card) for card in self.cards]
        if self.raises:
            return is_raise(sum(ranks), count)
        return passes_by_rank(ranks) or passes_by_suit([suit_of(card) for card in self.cards])

    def action(self, hand: Sequence[int]) -> int:
        subset = sum(1 << hand.index(card) for card in self.cards)
        return (FIRST_RAISE if self.raises else FIRST_PASS) + subset - 1


def parse(text: str, hand: Sequence[int], count: int, drawing: bool) -> list[int]:
    """The actions that a lower-case text can mean. Raises `BarahaError` with the reason if it means none.

    There are two actions only where the text does not say whether its cards are a raise or a pass play.
    """
    sentence = Sentence(text)
    if re.fullmatch(_DROP, sentence.rest):
        return [DROP]
    if (drawn := _cards_drawn(sentence, drawing)) is not None:
        return [FIRST_DRAW + drawn]
    return [play.action(hand) for play in _read_play(sentence, hand, count)]


def _cards_drawn(sentence: Sentence, drawing: bool) -> int | None:
    """How many cards a sentence draws, or None if it is no draw. A bare number is a draw when one is due."""
    if re.fullmatch(_NO_DRAW, sentence.rest):
        return 0
    found = re.fullmatch(f"{_DRAW} {_AMOUNT}", sentence.rest)
    if drawing and not found:
        found = re.fullmatch(_AMOUNT, sentence.rest)
    if found and (drawn := _number(found["number"])) <= MOST_DRAWN:
        return drawn
    if not found and not sentence.find(_DRAW):
        return None
    if sentence.find(f"{_RAISE}|{_PASS}|{_PLAY}"):
        raise BarahaError("a play and its draw are two moves, so name only the one that is due")
    raise BarahaError(f"say how many cards to draw, from 0 to {MOST_DRAWN}")


def _number(word: str) -> int:
    return 1 if word == "a" else _NUMBERS[word] if word in _NUMBERS else int(word)


def _read_play(sentence: Sentence, hand: Sequence[int], count: int) -> list[_Play]:
    """The plays that a sentence can mean. They all use the same cards."""
    lone_number = re.fullmatch(rf"{_RAISE} ([0-9]{{1,2}})", sentence.rest)
    if lone_number:
        return _read_lone_number(int(lone_number[1]), hand, count)

    _check_word_order(sentence, hand)
    total = _take_total(sentence, count)
    ways = _take_ways(sentence)
    if total is not None:
        if True not in ways:
            raise BarahaError("a pass play leaves the count alone, so it has no total")
        ways = [True]

    readings = sentence.read_cards(_IGNORED, [rank_of(card) for card in hand])
    if readings == [()]:
        if total is None:
            raise BarahaError("say which cards you play")
        return _one_meaning([], _raises_to(total, hand), count)

    held = [_cards_that_fit(reading, hand) for reading in readings]
    if not any(held):
        raise BarahaError(_why_not_held(readings[0], hand))
    plain, *others = (
        [_Play(cards, raises) for cards in choices if total in (None, _total(cards)) for raises in ways]
        for choices in held
    )
    if not plain and not any(others):
        raise BarahaError(f"those cards do not add up to {total}")
    return _one_meaning(plain, [play for plays in others for play in plays], count)


def _read_lone_number(number: int, hand: Sequence[int], count: int) -> list[_Play]:
    """In "raise 3" the number may be a card, the new count, or how far the count goes up."""
    as_card = [_Play((card,), True) for card in hand if 2 <= rank_of(card) == number <= 10]
    as_total = [play for play in _raises(hand) if _total(play.cards) in (number, count + number)]
    if not as_card and not any(play.is_legal(count) for play in as_total):
        raise BarahaError(f"you have no raise with, to or by {number}")
    return _one_meaning(as_card, as_total, count)


def _check_word_order(sentence: Sentence, hand: Sequence[int]) -> None:
    """Refuse the sentences in which an ordinary word could pass for a card."""
    if sentence.find(f"as (?:{_RAISE}|{_PASS})") and _ACE_OF_SPADES in hand:
        raise BarahaError("'as' could be the ace of spades; put the cards last, as in 'pass with As'")
    # "Ah, raise with 5d", or a line of a numbered menu such as "2 - raise with 5d"
    if re.match(rf"(?:ah|[0-9]+)(?: [,-])? (?:{_RAISE}|{_PASS}|{_PLAY}) \S", sentence.rest):
        raise BarahaError("put all of the cards after 'raise' or 'pass'")


def _take_total(sentence: Sentence, count: int) -> int | None:
    """The new count, if the sentence gives it in any way: "to 12", "by 2", "= 12" or "(12)"."""
    for stated in sentence.take(rf"(?:from|at) ({_NUMBER})"):
        if _number(stated) != count:
            raise BarahaError(f"the count is {count}, not {stated}")
    totals = {_number(total) for total in sentence.take(rf"{_TOTAL} ({_NUMBER})")}
    totals |= {int(total) for total in sentence.take(r"\( ([0-9]{1,2}) \)")}
    totals |= {count + _number(rise) for rise in sentence.take(rf"by ({_NUMBER})")}
    if len(totals) > 1:
        raise BarahaError(f"it gives more than one new count: {' and '.join(map(str, sorted(totals)))}")
    return totals.pop() if totals else None


def _take_ways(sentence: Sentence) -> list[bool]:
    """[True] for a raise, [False] for a pass play, and both if the sentence does not say."""
    before = r"(?:(?:as|make|for) a |as |to |a )?"
    raises = sentence.take(rf"{before}{_RAISE}(?: it| the count)?(?: :)?")
    passes = sentence.take(rf"{before}{_PASS}(?: play)?(?: :)?")
    if len(raises) + len(passes) > 1:
        raise BarahaError("it names more than one move")
    sentence.take(rf"(?:by )?(?:{_PLAY})(?: :)?|(?:the|my) cards?(?: :)?|with :")
    # Brackets go only in pairs, since "2) Qs" is a line of a menu.
    sentence.rest = re.sub(r"\(([^()]*)\)", r",\1,", sentence.rest)
    return [True] if raises else [False] if passes else [True, False]


def _total(cards: Sequence[int]) -> int:
    return sum(rank_of(card) for card in cards)


def _raises(hand: Sequence[int]) -> list[_Play]:
    """Every set of the hand's cards as a raise, legal or not."""
    sizes = range(1, len(hand) + 1)
    return [_Play(cards, True) for size in sizes for cards in itertools.combinations(hand, size)]


def _raises_to(total: int, hand: Sequence[int]) -> list[_Play]:
    plays = [play for play in _raises(hand) if _total(play.cards) == total]
    if not plays:
        raise BarahaError(f"no cards of yours add up to {total}")
    return plays


def _cards_that_fit(reading: Reading, hand: Sequence[int]) -> list[tuple[int, ...]]:
    """Each set of the hand's cards that these names could stand for."""
    orders = itertools.permutations(hand, len(reading))
    return sorted({tuple(sorted(cards)) for cards in orders if all(map(CardName.fits, reading, cards))})


def _why_not_held(reading: Reading, hand: Sequence[int]) -> str:
    for name in reading:
        if not any(name.fits(card) for card in hand):
            return f"you do not hold {name}"
    return f"you do not hold all of {' '.join(map(str, reading))}"


def _one_meaning(plain: list[_Play], others: list[_Play], count: int) -> list[_Play]:
    """Settle on one set of cards, from the plays of the sentence's plainest reading and those of its other readings.

    The rules may settle what the sentence leaves unsaid, such as a suit. They never overrule its plainest reading: if
    that is illegal and another is legal, the writer may have made a mistake, and is asked.
    """
    legal_plain = [play for play in plain if play.is_legal(count)]
    legal_others = [play for play in others if play.is_legal(count)]
    meanings = list(dict.fromkeys((legal_plain or plain) + legal_others)) or others
    card_sets = list(dict.fromkeys(play.cards for play in meanings))
    if len(card_sets) > 1:
        options = " or ".join(repr(card_names(cards)) for cards in card_sets)
        raise BarahaError(f"it could mean {options}; say which, with the suits")
    return [play for play in meanings if play.is_legal(count)] or meanings[:1]
