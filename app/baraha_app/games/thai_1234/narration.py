"""A hand of 1234 in sentences."""

from collections.abc import Sequence

import numpy as np

from baraha.cards import RANK_NAMES, rank_of
from baraha.display import counted
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.thai_1234.observation import hand_of
from baraha_app.games.thai_1234.moves import Draw, Play, move_for
from baraha_app.hosts.host import View
from baraha_app.hosts.phrases import does, listed, shown

PLAYS = ("turn_up", "raise", "pass")  # the kinds of event that put cards in the middle, and give the count
# For each kind of event: a verb for its seat, and the rest of the sentence.
_SENTENCES = {
    "cut": ("draw", " {cards}"),
    "cut_again": ("draw", " again, after a tie: {cards}"),
    "high_card": ("hold", " the highest card"),
    "deal": ("deal", ""),
    "raise": ("raise", " to {number} with {cards}"),
    "pass": ("pass", " at {number} with {cards}"),
    "drop": ("drop", " out at {number}"),
    "draw": ("draw", " {number}"),
    "drawn": ("get", " {cards}"),
    "show": ("show", " {cards}"),
}
_BADGES = {"raise": "Raised to {number}", "pass": "Passed", "drop": "Dropped"}


def describe(action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
    match move_for(action, hand_of(observation)):
        case Play(way="raise", cards=cards):
            return f"raise to {sum(map(rank_of, cards))} with {shown(cards)}"
        case Play(cards=cards):
            return f"pass with {shown(cards)}"
        case Draw(count=count):
            return f"draw {counted(count, 'card') if count else 'no cards'}"
    return "drop out"


def sentence(event: Event, names: Sequence[str]) -> str:
    if event.kind == "turn_up":
        return f"{shown(event.cards)} is turned up, so the count is {event.number}."
    if event.kind not in _SENTENCES or event.seat is None:
        return ""
    verb, rest = _SENTENCES[event.kind]
    cards = shown(event.cards) or "no cards"
    return f"{does(names[event.seat], verb)}{rest.format(cards=cards, number=event.number or 'nothing')}."


def badge(event: Event) -> str | None:
    """A seat's turn in a word or three, if the event is one."""
    return _BADGES[event.kind].format(number=event.number) if event.kind in _BADGES else None


def outcome(hand: Hand, names: Sequence[str], you: int | None) -> View:
    """See `Host.outcome`. The rows are those of a showdown, from the best hand down."""
    history = hand.history()
    winners = [event.seat for event in history if event.kind == "win" and event.seat is not None]
    winning = [names[seat] for seat in winners]
    shows = [event for event in history if event.kind == "show"]
    shows.sort(key=lambda show: -max(map(rank_of, show.cards), default=0))
    if shows:
        reason = "The stock ran out, so the highest single card wins."
    else:
        count = [event.number for event in history if event.kind in PLAYS][-1]
        reason = f"Everyone else dropped out. The count reached {count}."
    return {
        "well": you in winners,
        "headline": does(winning[0], "win") if len(winning) == 1 else f"{listed(winning)} share the win",
        "reason": reason,
        "rows": [
            {"seat": show.seat, "cards": show.cards, "note": _highest(show.cards), "lost": False} for show in shows
        ],
    }


def _highest(cards: Sequence[int]) -> str:
    return f"{RANK_NAMES[rank_of(max(cards)) - 1]} high" if cards else "no cards"
