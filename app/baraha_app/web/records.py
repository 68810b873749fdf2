"""A match as it is stored. A change to these fields, or to a host's `Progress`, is a new version of the database."""

from typing import Any, Literal

from pydantic import BaseModel

from baraha_app.hosts.host import Settings

Pace = Literal["leisurely", "normal", "brisk"]
MoveSeconds = Literal[30, 60, 180]


class SeatBot(BaseModel):
    """A bot of the menu. For a user's own, `identity` tells whether the one with that name is still the same."""

    name: str
    identity: str | None = None


class Person(BaseModel):
    browser: str  # a hash of the browser's secret; empty once they have deleted the finished match
    name: str
    first_hand: int  # Someone who joins a match under way sits down at the next deal, and sees nothing of earlier ones.
    away: bool = False  # A bot plays for them.
    ready: bool = False  # for the next hand


class Seat(BaseModel):
    bot: SeatBot  # It plays when no person has the seat.
    person: Person | None = None


class MatchRecord(BaseModel):
    id: str
    game: str  # its id
    settings: Settings
    seats: list[Seat]
    owner: str  # the browser of the person whom the page calls the host
    friends: bool = False  # Whoever has the link may take a free seat.
    pace: Pace = "normal"
    hints: bool = True
    move_seconds: MoveSeconds = 60  # among friends
    finished: bool = False
    progress: dict[str, Any] | None = None  # the host's, from the first deal on

    @property
    def people(self) -> dict[int, Person]:
        """By seat."""
        return {number: seat.person for number, seat in enumerate(self.seats) if seat.person}

    @property
    def browsers(self) -> list[str]:
        """Those that have this match on their list."""
        return [person.browser for person in self.people.values() if person.browser]

    def seat_of(self, browser: str) -> int | None:
        return next((seat for seat, person in self.people.items() if person.browser == browser), None)
