"""A hand of 1234 in sentences."""

from collections.abc import Sequence

from baraha.cards import RANK_NAMES, rank_of
from baraha.engine.game import Event
from baraha_app.hosts.host import View
from baraha_app.hosts.phrases import YOU, does, listed, shown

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


def outcome(winners: Sequence[int], shows: Sequence[View], count: int, names: Sequence[str]) -> View:
    winning = [names[seat] for seat in winners]
    rows = [{"seat": show["seat"], "cards": show["cards"], "note": _highest(show["cards"])} for show in shows]
    rows.sort(key=lambda row: -max(map(rank_of, row["cards"]), default=0))
    showdown = "The stock ran out, so the highest single card wins."
    return {
        "well": YOU in winning,
        "headline": does(winning[0], "win") if len(winning) == 1 else f"{listed(winning)} share the win",
        "reason": showdown if shows else f"Everyone else dropped out. The count reached {count}.",
        "rows": rows,
    }


def _highest(cards: Sequence[int]) -> str:
    return f"{RANK_NAMES[rank_of(max(cards)) - 1]} high" if cards else "no cards"
