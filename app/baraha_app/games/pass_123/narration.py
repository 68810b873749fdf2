"""A round of 1-2-3 Pass in sentences."""

from collections.abc import Sequence

import numpy as np

from baraha.cards import RANK_NAMES
from baraha.display import counted
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.pass_123.observation import OBSERVATION
from baraha.games.pass_123.race import passes_made, pile
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN, HAND_SIZE
from baraha_app.hosts.host import View
from baraha_app.hosts.phrases import YOU, does, listed, shown

# By how many unseen cards a hand has, what each is called. They lie in the order in which they came.
_UNSEEN_CARDS = {
    1: ["the unseen card"],
    2: ["the older unseen card", "the newer unseen card"],
    3: ["the oldest unseen card", "the middle unseen card", "the newest unseen card"],
    4: ["the oldest unseen card", "the second unseen card", "the third unseen card", "the newest unseen card"],
}


def describe(action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
    if action == HAND_DOWN:
        return "slap the table"
    ranks = observation[OBSERVATION.positions["hand_rank"]]  # [slot, rank], all zeros for an unseen card
    slot = action % HAND_SIZE
    seen = int(ranks.sum())
    if slot < seen:
        card = f"the {RANK_NAMES[faces[4 * int(ranks[slot].argmax())] // 4]}"
    else:
        card = _UNSEEN_CARDS[HAND_SIZE - seen][slot - seen]
    return f"pass {card} and {'watch the table' if action >= FIRST_WATCH else 'look at the cards'}"


def sentence(event: Event, names: Sequence[str], passes: int) -> str:
    """A private event is told only to its own seat, so its sentence says "you"."""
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
    """What a seat does on a beat, for a reader who sees every card."""
    if action == HAND_DOWN:
        return "Slaps the table"
    return _gaze(action).capitalize() if racing else f"Passes {shown([cards[action % HAND_SIZE]])}, {_gaze(action)}"


def landing(place: int, players: int, seconds: float) -> str:
    which = "First hand" if place == 0 else "Last hand" if place == players - 1 else f"Hand {place + 1}"
    return f"{which} on the pile, at {seconds:.2f} s"


def outcome(hand: Hand, names: Sequence[str], you: int | None) -> View:
    """See `Host.outcome`. The rows run from the bottom of the pile up."""
    sets = {event.seat: event.cards for event in hand.history() if event.kind == "land"}
    if not sets:
        reason = f"Nobody had four of a kind after {counted(passes_made(hand.table), 'pass')}, which is the limit."
        return {"well": False, "headline": "Everyone loses", "reason": reason, "rows": []}
    landings = pile(hand.table)
    (_, next_to_last), (loser, last) = landings[-2:]
    gap = round(last, 2) - round(next_to_last, 2)
    margin = f"{gap:.2f} s" if gap else "less than 0.01 s"
    holders = listed([names[seat] for seat, _ in landings if sets[seat]])
    loser_was = "You were" if names[loser] == YOU else f"{names[loser]} was"
    doing = "" if sets[loser] else f"{_gaze(hand.moves[-1][loser])}, and "
    return {
        "well": loser != you,
        "headline": does(names[loser], "lose"),
        "reason": f"{holders} had four of a kind. {loser_was} {doing}last on the pile by {margin}.",
        "rows": [
            {"seat": seat, "cards": sets[seat], "note": f"{seconds:.2f} s", "lost": seat == loser}
            for seat, seconds in landings
        ],
    }


def _gaze(action: int) -> str:
    return "watching the table" if action >= FIRST_WATCH else "looking at the cards"
