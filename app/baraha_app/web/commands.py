"""The bodies of the page's requests. Any of them may arrive twice, and the second then changes nothing."""

from abc import abstractmethod
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from baraha.engine.table import MAX_SEATS
from baraha.play.replay import MAX_MOVES
from baraha_app.web.match import Match
from baraha_app.web.records import MoveSeconds, Pace
from baraha_app.web.room import Room

# Random, and chosen by the page for each request. With the browser's secret it decides the id of what is opened.
Key = Annotated[str, Field(min_length=16, max_length=64)]
TypedName = Annotated[str, Field(max_length=200)]


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Table(Body):
    game: str
    players: int | None = None
    bots: list[str] = Field(default=[], max_length=MAX_SEATS)
    speed: str | None = None


class NewMatch(Table):
    key: Key
    pace: Pace = "normal"
    friends: bool = False
    name: TypedName = ""  # the host's, among friends


class NewPractice(Body):
    key: Key
    replay: dict[str, Any]
    moves_made: int = Field(ge=0, le=MAX_MOVES)
    pace: Pace = "normal"


class Command(Body):
    """Something that a person does at a match. Who they are comes from their cookie, never from the body."""

    # The same in each try. A try that was held up may arrive after later commands, and must not undo them.
    key: Key | None = None

    @abstractmethod
    def carry_out(self, room: Room, match: Match, browser: str) -> None: ...


class Join(Command):
    do: Literal["join"]
    seat: int
    name: TypedName

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.join(browser, self.seat, self.name)


class SetRules(Command):
    do: Literal["rules"]
    hints: bool
    move_seconds: MoveSeconds

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.set_rules(browser, self.hints, self.move_seconds)


class Start(Command):
    do: Literal["start"]

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.start(browser, room.connected)


class MakeMove(Command):
    do: Literal["move"]
    question: str
    move: dict[str, Any]

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.move(browser, self.question, self.move)


class NextHand(Command):
    do: Literal["next"]
    after: int  # the number of the hand that is over

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.ask_for_next_hand(browser, self.after)


class SetAway(Command):
    do: Literal["away"]
    seat: int
    away: bool

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.set_away(browser, self.seat, self.away)


class Remove(Command):
    do: Literal["remove"]
    seat: int
    name: TypedName

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.remove(browser, self.seat, self.name)


class RetryBots(Command):
    do: Literal["retry"]

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        room.retry(match, browser)


class ReplaceBots(Command):
    do: Literal["replace"]

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        room.replace_bots(match, browser)


class Finish(Command):
    do: Literal["finish"]

    def carry_out(self, room: Room, match: Match, browser: str) -> None:
        match.finish(browser)


AnyCommand = Annotated[
    Join | SetRules | Start | MakeMove | NextHand | SetAway | Remove | RetryBots | ReplaceBots | Finish,
    Field(discriminator="do"),
]
