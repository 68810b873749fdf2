"""A match in the browser: who holds each seat, what each of them may do, and what each is shown.

Nothing here waits or keeps time. `Room` does that, and stores the match after each change.
"""

import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from baraha.engine.chance import derive_seed
from baraha.engine.hand import Hand
from baraha.errors import printable
from baraha.games import find_game
from baraha.play.replay import UNNAMED_PERSON
from baraha_app.games import playable_for
from baraha_app.hosts.host import RefusedError, View
from baraha_app.hosts.opponents import numbered
from baraha_app.hosts.phrases import YOU
from baraha_app.web.menu import Menu
from baraha_app.web.records import MatchRecord, MoveSeconds, Person, SeatBot

LONGEST_NAME = 16
MOST_HANDS = 1000
STAND_IN = SeatBot(name="Casual")  # It plays for a person who is away.


class NotAllowedError(RefusedError):
    """Something that is not this person's to do or to see."""


class StaleError(RefusedError):
    """An answer to a question that is no longer being asked. It was probably sent twice."""


class Match:
    """A `MatchRecord` with its game's host. A method that takes a `browser` does what that browser's person asked.

    Args:
        practice: A position to play again and again, with the cards that its mover has not seen dealt afresh each time.
    """

    def __init__(self, record: MatchRecord, menu: Menu, practice: Hand | None = None) -> None:
        self.record = record
        self.practice = practice
        self.host = playable_for(find_game(record.game)).host(record.settings, record.progress)
        self._menu = menu

    def to_json(self) -> str:
        self.record.progress = self.host.progress.model_dump(mode="json") if self.started else None
        return self.record.model_dump_json()

    # Who is where

    @property
    def started(self) -> bool:
        return self.host.progress.number > 0

    @property
    def present(self) -> dict[int, Person]:
        """By seat, the people who are not away, with those who wait for the next deal."""
        return {seat: person for seat, person in self.record.people.items() if not person.away}

    def is_dealt_in(self, seat: int) -> bool:
        """Whether the seat's person has cards in the present hand."""
        person = self.record.seats[seat].person
        return person is not None and person.first_hand <= self.host.progress.number

    @property
    def lineup(self) -> list[SeatBot | None]:
        """By seat, the bot that chooses there in the present hand, or None where a person does."""
        lineup: list[SeatBot | None] = []
        for number, seat in enumerate(self.record.seats):
            if number not in self.host.progress.people:
                lineup.append(seat.bot)
            else:
                lineup.append(None if self.is_dealt_in(number) and number in self.present else STAND_IN)
        return lineup

    @property
    def awaited_bots(self) -> list[int]:
        """The seats whose bots should choose now. Bots do not play on with nobody there."""
        if self.record.finished or not self.present:
            return []
        lineup = self.lineup
        return [seat for seat in self.host.awaited if lineup[seat] is not None]

    @property
    def awaited_people(self) -> list[int]:
        """The seats of the people who must move, or between hands must say that they are ready."""
        if self.record.finished or not self.started:
            return []
        if self.host.over:
            return [seat for seat, person in self.present.items() if not person.ready]
        lineup = self.lineup
        return [seat for seat in self.host.awaited if lineup[seat] is None]

    def seat_of(self, browser: str) -> int:
        seat = self.record.seat_of(browser)
        if seat is None:
            raise NotAllowedError("You have no seat at this table.")
        return seat

    def playing_seat(self, browser: str) -> int:
        """The seat for which this person chooses now."""
        seat = self.seat_of(browser)
        self._require_unfinished()
        if not self.started or self.lineup[seat] is not None:
            raise NotAllowedError("You are not playing this hand.")
        return seat

    # Seats

    def join(self, browser: str, seat: int, name: str) -> None:
        """Take a free seat. Until they are dealt in, a person may also change seat or name like this."""
        self._require_unfinished()
        own_seat = self.record.seat_of(browser)
        if own_seat is not None and self.is_dealt_in(own_seat):
            raise StaleError("You have a seat already.")
        if not self.record.friends or not 0 <= seat < len(self.record.seats):
            raise NotAllowedError("There is no such seat to take.")
        if self.record.seats[seat].person and seat != own_seat:
            raise RefusedError("Somebody has just taken that seat. Pick another.")
        name = self._free_name(name, browser)
        if own_seat is not None:
            self.record.seats[own_seat].person = None
        first_hand = self.host.progress.number + 1
        self.record.seats[seat].person = Person(browser=browser, name=name, first_hand=first_hand, ready=True)
        self.deal_if_all_are_ready()

    def set_away(self, browser: str, seat: int, away: bool) -> None:
        """Hand a person's seat to a bot, which the host may do for anyone. Only they themselves can take it back."""
        self._require_unfinished()
        if seat != self.seat_of(browser):
            self._require_owner(browser)
            if not away:
                raise NotAllowedError("Only they can take their seat back.")
        if not (self.record.friends and self.started and seat in self.record.people):
            raise RefusedError("There is nobody there for a bot to stand in for.")
        self.record.people[seat].away = away
        self.deal_if_all_are_ready()

    def remove(self, browser: str, seat: int, name: str) -> None:
        """The host frees another's seat. The `name` keeps a repeated request from removing whoever sat down next."""
        self._require_owner(browser)
        self._require_unfinished()
        person = self.record.people.get(seat)
        if person is None or person.name != name:
            raise StaleError("They have left already.")
        self.leave(person.browser)

    def leave(self, browser: str) -> None:
        """Give up a seat for good. If it was the host's, the next person becomes the host."""
        seat = self.seat_of(browser)
        if self.record.finished:  # The others keep the final score, with this name in it.
            self.record.people[seat].browser = ""
            return
        self.record.seats[seat].person = None
        others = list(self.record.people.values())
        if browser == self.record.owner and others:
            self.record.owner = others[0].browser
        self.deal_if_all_are_ready()

    def time_out(self, connected: Collection[str]) -> None:
        """Go on without the people who are awaited. Between hands, those who are still `connected` are dealt in."""
        for seat in self.awaited_people:
            person = self.record.people[seat]
            person.ready = self.host.over
            person.away = not (self.host.over and person.browser in connected)
        self.deal_if_all_are_ready()

    def replace_bots(self, browser: str, seats: Sequence[int]) -> None:
        """Give these seats' bots' places to those that now have their names, or else to the champion."""
        self.seat_of(browser)
        for number in seats:
            seat = self.record.seats[number]
            is_missing = not self._menu.offers(self.host.game, seat.bot)
            seat.bot = self._menu.nearest(self.host.game, seat.bot.name if is_missing else "")

    def _free_name(self, typed: str, browser: str) -> str:
        name = " ".join(unicodedata.normalize("NFC", typed).split())
        if not any(unicodedata.category(character)[0] in "LNPS" for character in name):
            raise RefusedError("Type a name, so that the others know who you are.")
        if len(name) > LONGEST_NAME or printable(name) != name:
            raise RefusedError(f"A name may have up to {LONGEST_NAME} characters, and no hidden ones.")
        others = [person.name for person in self.record.people.values() if person.browser != browser]
        if _as_seen(name) in map(_as_seen, [YOU, UNNAMED_PERSON, *others]) or self._menu.has(self.host.game, name):
            raise RefusedError("That name is taken at this table. Pick another.")
        return name

    # The run of the match

    def set_rules(self, browser: str, hints: bool, move_seconds: MoveSeconds) -> None:
        self._require_owner(browser)
        self.record.hints = hints
        self.record.move_seconds = move_seconds

    def start(self, browser: str, connected: Collection[str]) -> None:
        """Deal the first hand. That is for the host to do, unless the host has gone."""
        self.seat_of(browser)
        self._require_unfinished()
        if self.record.owner in connected:
            self._require_owner(browser)
        if not self.started:
            self._deal()

    def move(self, browser: str, question: str, move: View) -> None:
        seat = self.playing_seat(browser)
        parsed = self.host.moves.validate_python(move)
        if question != self.host.question or seat not in self.host.awaited:
            raise StaleError("That move was meant for an earlier turn.")
        self.host.act(seat, parsed)

    def ask_for_next_hand(self, browser: str, finished_hand: int) -> None:
        person = self.record.people[self.seat_of(browser)]
        self._require_unfinished()
        if not (self.started and self.host.over and finished_hand == self.host.progress.number):
            raise StaleError("That hand has been dealt already.")
        if finished_hand >= MOST_HANDS:
            raise RefusedError(f"A match may have {MOST_HANDS:,} hands. End this one, and begin another.")
        person.ready = True
        person.away = False
        self.deal_if_all_are_ready()

    def finish(self, browser: str) -> None:
        """End the match for everyone. A hand in play does not count, and is never shown."""
        self._require_owner(browser)
        self.record.finished = True

    @property
    def all_are_ready(self) -> bool:
        """Whether the next hand should be dealt now."""
        between_hands = self.host.over and 0 < self.host.progress.number < MOST_HANDS and not self.record.finished
        return between_hands and bool(self.present) and not self.awaited_people

    def deal_if_all_are_ready(self) -> None:
        if self.all_are_ready:
            self._deal()

    def _deal(self) -> None:
        people = self.record.people
        for person in people.values():
            person.ready = False
        opening = None
        if self.practice:
            rng = np.random.default_rng(derive_seed(self.record.settings.seed, "try", self.host.progress.number))
            opening = self.practice.redealt(self.practice.seats_to_move[0], rng)
        self.host.deal(seat_names(self.record), list(people), opening)

    def _require_owner(self, browser: str) -> None:
        if browser != self.record.owner:
            raise NotAllowedError("Only the host can do that.")

    def _require_unfinished(self) -> None:
        if self.record.finished:
            raise RefusedError("This match has ended.")

    # What a browser is shown

    def view(self, browser: str, connected: Collection[str]) -> View:
        """The match as this browser may see it. Its `stage` is "seating", "playing" or "finished"."""
        record = self.record
        you = record.seat_of(browser)
        is_playing = you is not None and self.is_dealt_in(you) and not record.finished
        # A hand keeps the names that it was dealt with, whoever has come or gone since.
        names = self.host.progress.names if is_playing else seat_names(record)
        seats = []
        for number, seat in enumerate(record.seats):
            person = seat.person if not is_playing or self.is_dealt_in(number) else None
            seats.append(
                {
                    "name": YOU if number == you and not record.friends else names[number],
                    "score": round(self.host.progress.scores[number], 2),
                    "person": person is not None,
                    "host": person is not None and person.browser == record.owner,
                    "connected": person is not None and person.browser in connected,
                    "away": person is not None and person.away,
                    "ready": person is not None and person.ready,
                    "joining": seat.person.name if seat.person and person is None else None,
                }
            )
        view = {
            "id": record.id,
            "game": self.host.game.name,
            "stage": "finished" if record.finished else "playing" if is_playing else "seating",
            "started": self.started,
            "practice": self.practice is not None,
            "you": you,
            "is_host": browser == record.owner,
            "seats": seats,
            **record.model_dump(include={"friends", "pace", "hints", "move_seconds"}),
        }
        return view | self.host.view(you) if you is not None and is_playing else view


def seat_names(record: MatchRecord) -> list[str]:
    """By seat. Bots that are alike are numbered in turn order, from the host on."""
    names = [seat.person.name if seat.person else seat.bot.name for seat in record.seats]
    return numbered(names, record.seat_of(record.owner) or 0)


def _as_seen(name: str) -> str:
    """One spelling for names that differ only in case, in the width of letters, or in marks that do not show."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return "".join(character for character in plain if unicodedata.category(character) != "Cf")
