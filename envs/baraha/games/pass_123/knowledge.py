"""One seat's history, read for what it says about where the cards are."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from baraha.engine.game import Event

_NEVER = -100  # so long before the deal that a card could have gone round any table


@dataclass(eq=False)
class Stay:
    """A card's time in the seat's hand."""

    arrived: int  # on which pass; 0 for the deal
    card: int | None = None  # None if it was never seen


class Knowledge:
    def __init__(self, history: Sequence[Event]) -> None:
        self.dealt = next(event.cards for event in history if event.kind == "dealt")
        self.hand = [Stay(0, card) for card in self.dealt]  # Unseen cards are last, oldest first, as in the slots.
        self.passed: list[Stay] = []
        self.slots: list[int] = []
        self.watched = [event.kind == "watch" for event in history if event.kind in ("look", "watch")]
        self.sets_shown = {event.seat: event.cards for event in history if event.kind == "land" and event.cards}
        self.ended = any(event.kind in ("lose", "limit") for event in history)
        for event in history:
            if event.kind == "pass" and event.number is not None:
                self._pass(event.number, event.cards)
            elif event.kind == "see":
                next(stay for stay in self.hand if stay.arrived == event.number).card = event.cards[0]
        self._passes_of = defaultdict(list)
        for number, stay in enumerate(self.passed, start=1):
            self._passes_of[stay.card].append(number)

    def last_passed(self, card: int, before: int) -> int:
        """The latest pass before this one on which the seat knowingly passed the card."""
        earlier = bisect_left(self._passes_of[card], before)
        return self._passes_of[card][earlier - 1] if earlier else _NEVER

    def _pass(self, slot: int, cards: Sequence[int]) -> None:
        stay = next(stay for stay in self.hand if stay.card == cards[0]) if cards else self.hand[slot]
        self.hand.remove(stay)
        self.passed.append(stay)
        self.slots.append(slot)
        self.hand.append(Stay(len(self.passed)))
