"""A round of 1-2-3 Pass in sentences."""

from collections.abc import Sequence

from baraha.display import counted
from baraha.engine.game import Event
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN, HAND_SIZE
from baraha_app.hosts.host import View
from baraha_app.hosts.phrases import YOU, does, listed, shown


def sentence(event: Event, names: Sequence[str], passes: int) -> str:
    name = "" if event.seat is None else names[event.seat]
    match event.kind:
        case "deal":
            return f"{does(name, 'deal')}."
        case "pass":
            return f"You pass {shown(event.cards) or 'an unseen card'}."
        case "see" if event.number == passes:
            return f"You get {shown(event.cards)}."
        case "see":
            return f"You now see {shown(event.cards)}, from pass {event.number}."
        case "unseen":
            return "You watch the table, and a card arrives unseen."
        case "land" if event.cards:
            return f"{does(name, 'slap')} the table with {shown(event.cards)}."
    return ""


def intent(action: int, cards: Sequence[int], racing: bool) -> str:
    """What a seat does on a beat, for one who sees every card."""
    if action == HAND_DOWN:
        return "Slaps the table"
    gaze = "watching the table" if action >= FIRST_WATCH else "looking at the cards"
    return gaze.capitalize() if racing else f"Passes {shown([cards[action % HAND_SIZE]])}, {gaze}"


def landing(place: int, time: str) -> str:
    return f"Hand {place + 1} on the pile, at {time}"


def outcome(pile: Sequence[tuple[int, float]], lands: Sequence[View], names: Sequence[str], timing: str) -> View:
    """`pile` and `lands` both run from the bottom of the pile up."""
    loser, gap = names[pile[-1][0]], round(pile[-1][1], 2) - round(pile[-2][1], 2)
    margin = f"{gap:.2f} s" if gap else "less than 0.01 s"
    holders = listed([names[land["seat"]] for land in lands if land["cards"]])
    last = "Your hand" if loser == YOU else f"{loser}'s hand"
    return {
        "well": loser != YOU,
        "headline": does(loser, "lose"),
        "reason": f"{holders} had four of a kind. {last} was last on the pile, by {margin}. {timing}".strip(),
        "rows": [
            {"seat": seat, "cards": land["cards"], "note": f"{landed:.2f} s"}
            for (seat, landed), land in zip(pile, lands, strict=True)
        ],
    }


def outcome_at_limit(passes: int) -> View:
    reason = f"Nobody had four of a kind after {counted(passes, 'pass')}, which is the limit."
    return {"well": False, "headline": "Everyone loses", "reason": reason, "rows": []}
