"""A hand of 1234 as a review shows it."""

from collections.abc import Sequence

import numpy as np

from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.thai_1234.observation import STATE
from baraha.play.replay import Decision
from baraha_app.games.thai_1234 import narration
from baraha_app.hosts.host import View


def frame(
    hand: Hand, events: Sequence[Event], decisions: Sequence[Decision], names: Sequence[str], you: int | None
) -> View:
    """See `Host.frame`. What `you` could not see at the time is marked `secret`, and shown only on request."""
    state = STATE.split(hand.tables.states()[0])
    history = hand.history()
    badges = {event.seat: badge for event in history if (badge := narration.badge(event))}
    badges |= {event.seat: "Wins" for event in history if event.kind == "win"}
    face_up = {you, *(event.seat for event in events if event.kind == "show")}
    seats = [
        {
            "cards": np.flatnonzero(state["hands"][seat]).tolist(),
            "secret": you is not None and seat not in face_up,
            "note": badges.get(seat, ""),
            "out": not state["still_in"][seat],
        }
        for seat in range(len(names))
    ]
    lines = [
        {"text": text, "secret": event.private and you not in (None, event.seat)}
        for event in events
        if (text := narration.sentence(event, names))
    ]
    return {
        "facts": {"Count": int(state["count"]), "Stock": int(state["stock"])},
        "cards": [event.cards for event in history if event.kind in narration.PLAYS][-1],
        "seats": seats,
        "lines": lines,
        "movers": hand.seats_to_move,
    }
