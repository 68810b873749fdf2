"""Another 1-2-3 Pass round that fits what one seat knows.

The hidden cards are placed as they are now, and then passed backwards to a deal. Until the race, all of it comes from
the seat's history alone, so nothing can leak.

Here seats go by their place after the observer, whose own is 0. A card that leaves place 0 on pass w can at best leave
place j on pass w + j. Call those passes wave w. One wave can carry a card from any place to any other, so undoing a
wave at a time can always bring the observer back the card that it passed.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from baraha.cards import rank_of
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.pass_123.table import FIRST_LOOK, FIRST_WATCH, HAND_SIZE, NOBODY

_NEVER = -100  # so long before the deal that a card could have gone round any table


def redeal(hand: Hand, seat: int, chance: np.random.Generator) -> Hand:
    table, players = hand.table, hand.setup.players
    past = _Past(hand, seat, Random(int(chance.integers(2**63))))
    past.invent()
    places = [(other - seat) % players for other in range(players)]
    dealt = [chance.permutation(past.held[place, 0]).tolist() for place in places]
    deck = [dealt[(hand.dealer + 1 + turn) % players].pop() for turn in range(HAND_SIZE * players)]
    moves = zip(*map(past.actions, places), strict=True)
    if table.loser == NOBODY:
        return hand.replayed(deck, moves, chance.integers(2**64, dtype=np.uint64))
    # Everyone saw when each hand landed, so the gaze and the chance behind those times have to stay.
    redealt = hand.replayed(deck, moves, table.key)
    redealt.move([action - action % HAND_SIZE for action in hand.moves[-1]], hand.tables.times_at(0))
    return redealt


def _is_set(cards: Sequence[int | None]) -> bool:
    ranks = {None if card is None else rank_of(card) for card in cards}
    return len(ranks) == 1 and None not in ranks


def _action(slot: int, watching: bool) -> int:
    return (FIRST_WATCH if watching else FIRST_LOOK) + slot


@dataclass(eq=False)
class Stay:
    """A card's time in the seat's hand."""

    arrived: int  # on which pass; 0 for the deal
    card: int | None = None  # None if it was never seen


class Knowledge:
    """One seat's history, read for what it says about where the cards are."""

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


class _Past:
    """Who held and passed which card, on every pass up to now."""

    def __init__(self, hand: Hand, seat: int, chance: Random) -> None:
        self._known = known = Knowledge(hand.history(seat))
        self._chance, self._attention = chance, bool(hand.table.attention)
        self._now, self._last_place = len(known.passed), hand.setup.players - 1
        self._hidden = sorted(set(hand.faces) - {stay.card for stay in known.hand})
        others = {place: (seat + place) % hand.setup.players for place in range(1, hand.setup.players)}
        self._sets = {place: known.sets_shown[other] for place, other in others.items() if other in known.sets_shown}
        # A round outlasts its last pass only if somebody has seen four of a kind.
        outlasted = self._now == hand.table.max_passes and not known.ended
        self._needs_a_set = outlasted and not _is_set([stay.card for stay in known.hand])
        # By place and pass number: the hand after that pass, and the card that left on it.
        self.held: dict[tuple[int, int], Sequence[int]] = {(0, 0): known.dealt}
        stays = [*known.passed, *known.hand]
        self._left = {(self._last_place, stay.arrived): stay.card for stay in stays if stay.card is not None}

    def invent(self) -> None:
        """Undo every wave. At a dead end, go back: mostly a little, but now and then all the way.

        This ends, because the true round is among those that it tries.
        """
        start = wave = self._now + 1
        while wave > -self._last_place:
            if self._place_cards() if wave == start else self._undo(wave):
                wave -= 1
            else:
                wave = min(start, wave + int(self._chance.paretovariate(1)) - 1)

    def actions(self, place: int) -> list[int]:
        if place == 0:
            return list(map(_action, self._known.slots, self._known.watched))
        actions, slots = [], sorted(self.held[place, 0])
        for number in range(1, self._now + 1):
            slot, watching = slots.index(self._left[place, number]), self._watches(place, number)
            actions.append(_action(slot, watching))
            slots = [*slots[:slot], *slots[slot + 1 :], self._left[place - 1, number]]
            if not watching:
                slots.sort()
        return actions

    def _place_cards(self) -> bool:
        """Put the hidden cards where they are now. Filling the gap with the fewest choices first makes that uniform."""
        now, last_place = self._now, self._last_place
        if self._needs_a_set:
            rank = rank_of(self._chance.choice(self._hidden))
            cards = tuple(card for card in self._hidden if rank_of(card) == rank)
            self._sets = {self._chance.randint(1, last_place): cards}
        # Each gap is for a card that the observer last passed no later than some pass.
        gaps = [(now - place + 1, place) for place in range(1, last_place + 1) for _ in range(HAND_SIZE)]
        gaps += [(stay.arrived - last_place, 0) for stay in self._known.hand if stay.card is None]
        free = {card: self._known.last_passed(card, now + 1) for card in self._hidden}
        in_sets = {card for cards in self._sets.values() for card in cards}
        hands: list[list[int]] = [[] for _ in range(last_place + 1)]
        for latest, place in sorted(gaps):
            wanted = self._sets.get(place) or [card for card in free if card not in in_sets]
            fitting = [card for card in wanted if card in free and free[card] <= latest]
            if not fitting:
                return False
            card = self._chance.choice(fitting)
            del free[card]
            hands[place].append(card)
            if place == 0:
                self._left[last_place, latest + last_place] = card
        self.held |= {(place, now): hands[place] for place in range(1, last_place + 1)}
        return all(self._may_hold(place, now) for place in range(1, last_place + 1))

    def _undo(self, wave: int) -> bool:
        """From the furthest place back, find each hand before it passed in this wave, and the card that had come."""
        stay = self._known.passed[wave - 1] if wave > 0 else None
        for place in range(min(self._last_place, self._now - wave + 1), max(0, -wave), -1):
            number = wave + place - 1
            if number < self._now:
                kept = [card for card in self.held[place, number + 1] if card != self._left[place - 1, number + 1]]
                self.held[place, number] = [*kept, self._left[place, number + 1]]
                if not self._may_hold(place, number):
                    return False
            if number == 0:
                continue
            cards = self.held[place, number]
            if stay and stay.card in cards:
                cards = [card for card in cards if card == stay.card]
            elif stay and place == 1:  # The observer passed it unseen, so it must have had time to come round.
                cards = [c for c in cards if self._known.last_passed(c, wave) <= stay.arrived - self._last_place]
            if not cards:
                return False
            self._left[place - 1, number] = self._chance.choice(cards)
        if stay:
            self._left[self._last_place, stay.arrived] = self._left[0, wave]
        return True

    def _may_hold(self, place: int, number: int) -> bool:
        can_look_away = self._attention and number > 0
        return can_look_away or self._may_see_a_set(place, number) or not _is_set(self.held[place, number])

    def _may_see_a_set(self, place: int, number: int) -> bool:
        return number == self._now and (place in self._sets or not self._known.ended)

    def _watches(self, place: int, number: int) -> bool:
        if number == self._now and place in self._sets:
            return False
        if _is_set(self.held[place, number]) and not self._may_see_a_set(place, number):
            return True
        return self._attention and self._chance.random() < 0.5
