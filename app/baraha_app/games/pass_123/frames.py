"""A round of 1-2-3 Pass as a review shows it."""

from collections.abc import Sequence

from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.pass_123.race import passes_made, pile
from baraha.games.pass_123.table import HAND_DOWN
from baraha.games.pass_123.text import seen_cards
from baraha.play.replay import Decision
from baraha_app.games.pass_123 import narration
from baraha_app.hosts.host import View


def frame(
    hand: Hand, events: Sequence[Event], decisions: Sequence[Decision], names: Sequence[str], you: int | None
) -> View:
    """See `Host.frame`. Each seat's note says what it does on this beat, or at the end where its hand landed."""
    table = hand.table
    held = [[hand.faces[card] for card in table.hands[seat]] for seat in range(len(names))]
    racing = any(decision.action == HAND_DOWN for decision in decisions)
    notes = {decision.seat: narration.intent(decision.action, held[decision.seat], racing) for decision in decisions}
    if any(event.kind == "land" for event in events):
        notes = {seat: narration.landing(place, len(names), time) for place, (seat, time) in enumerate(pile(table))}
    seats = [
        {
            "cards": cards,
            "unseen": [card is None for card in seen_cards(table, seat, hand.faces)],
            "note": notes.get(seat, ""),
        }
        for seat, cards in enumerate(held)
    ]
    lines = [{"text": "Somebody has seen four of a kind, so this beat is the race."}] if racing else []
    return {"facts": {"Passes": passes_made(table)}, "cards": [], "seats": seats, "lines": lines, "movers": []}
