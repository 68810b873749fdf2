"""The 1-2-3 Pass action that a sentence means, such as "pass a 7 and watch the table"."""

import re
from collections.abc import Sequence

from baraha.cards import RANK_NAMES
from baraha.errors import BarahaError
from baraha.games.pass_123.table import FIRST_LOOK, FIRST_WATCH, HAND_DOWN, HAND_SIZE
from baraha.games.sentences import Sentence

_HAND_DOWN = r"(?:(?:put|slap) )?(?:(?:a|my) )?hand down|(?:put down|slap) (?:a|my) hand|slap(?: the table)?"
_WATCH = r"(?:keep )?watch(?:es|ing)?(?: the)?(?: table)?|w"
_LOOK = r"(?:keep )?look(?:s|ing)?(?: at)?(?: the| my)?(?: cards?| hand)?|l"
_UNSEEN = r"(?:an? )?(?:unseen|unknown|hidden|face - down|\?)(?: card| one)?"
_IGNORED = frozenset({",", ";", "-", "(", ")", "and", "then", "while", "an", "one", "the", "my"})


def parse(text: str, ranks: Sequence[int | None]) -> int:
    """The action that a lower-case text means. Raises `BarahaError` with the reason if it means none, or several.

    Args:
        ranks: The rank in each slot of the hand, from 1 to 13, or None for an unseen card.
    """
    sentence = Sentence(text)
    if re.fullmatch(_HAND_DOWN, sentence.rest):
        return HAND_DOWN
    watching = _take_gaze(sentence)
    return (FIRST_WATCH if watching else FIRST_LOOK) + _read_slot(sentence, ranks)


def _take_gaze(sentence: Sentence) -> bool:
    """Whether the sentence watches the table. A seat that does not say looks at its cards."""
    if sentence.find(r"look(?:s|ing)? at(?: the)? table|watch(?:es|ing)?(?: the| my)? (?:cards?|hand)"):
        raise BarahaError("say either 'look at the cards' or 'watch the table'")
    watches = sentence.take(rf"(?:\. )?(?:{_WATCH})(?: \.)?")
    looks = sentence.take(rf"(?:\. )?(?:{_LOOK})(?: \.)?")
    if watches and looks:
        raise BarahaError("you cannot both look at the cards and watch the table")
    return bool(watches)


def _read_slot(sentence: Sentence, ranks: Sequence[int | None]) -> int:
    """The slot of the card to pass. A number is a rank, unless the word "slot" comes before it."""
    if len(sentence.take(r"pass(?:es|ing)?(?: on| along)?(?: :)?")) > 1:
        raise BarahaError("it names more than one move")
    sentence.take(r"(?:to (?:the|my) )?left")
    named_slots = {int(slot) for slot in sentence.take(r"(?:card )?(?:(?:in|from|at) )?slot ([0-9]{1,2})")}
    ages = sentence.take(r"oldest|newest")
    unseen = sentence.take(_UNSEEN)
    readings = sentence.read_cards(_IGNORED, [rank for rank in ranks if rank])
    # Only one card is passed, so "a 7" cannot be an ace and a seven.
    named_cards = min(readings, key=len)
    if len(named_cards) + len(unseen) > 1 or len(named_slots) > 1 or len(ages) > 1:
        raise BarahaError("it names more than one card")
    if not (named_cards or unseen or named_slots) or (ages and not unseen):
        raise BarahaError("say which card you pass")

    slots = list(range(HAND_SIZE))
    if named_cards or unseen:
        rank = named_cards[0].rank if named_cards else None
        slots = [slot for slot in slots if ranks[slot] == rank]
        if not slots:
            raise BarahaError(f"you hold no {RANK_NAMES[rank - 1] if rank else 'unseen card'}")
    if ages:  # Unseen cards lie oldest first.
        slots = slots[:1] if ages == ["oldest"] else slots[-1:]
    if named_slots:
        return _check_slot(named_slots.pop(), slots)
    if unseen and len(slots) > 1:
        raise BarahaError(f"slots {' and '.join(map(str, slots))} hold unseen cards; say which, as in 'pass slot 3'")
    return slots[0]  # Suits do not matter, so seen cards of one rank are the same move.


def _check_slot(slot: int, fitting: Sequence[int]) -> int:
    if slot >= HAND_SIZE:
        raise BarahaError(f"the slots are numbered 0 to {HAND_SIZE - 1}")
    if slot not in fitting:
        raise BarahaError(f"that card is not in slot {slot}; the slots are numbered from 0")
    return slot
