"""A replay: what it takes to play one finished hand again, exactly."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from baraha.engine.checks import is_printable
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.importing import names_an_object
from baraha.engine.setup import Setup
from baraha.engine.table import MAX_SEATS
from baraha.errors import BarahaError, quoted
from baraha.games import find_game

FORMAT_VERSION = 1
LONGEST_NAME = 40
MAX_MOVES = 100_000


def _printable(text: str) -> str:
    if not is_printable(text):
        raise ValueError("it holds a control character")
    return text


T = TypeVar("T")
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(_printable)]
BySeat = Annotated[list[T], Field(max_length=MAX_SEATS)]


class Measured(BaseModel):
    """A person's time in the race that ends the hand. It replaces the drawn one."""

    model_config = ConfigDict(strict=True, frozen=True)

    seat: int = Field(ge=0)
    seconds: float = Field(ge=0, le=1e9)


class Replay(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)

    version: int
    game: str = Field(max_length=100)
    options: dict[str, Any]
    names: BySeat[Name]
    seed: int  # decides the drawn reaction times
    dealer: int
    deck: str = Field(max_length=10_000)  # typed cards, in the order dealt and drawn
    moves: list[BySeat[int]] = Field(max_length=MAX_MOVES)  # for each move, the actions of the seats that made it
    measured: Measured | None = None
    rewards: BySeat[float]  # a check that the hand came out the same

    def to_json(self) -> str:
        """One field a line."""
        fields = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in self.model_dump().items())
        return "{\n" + ",\n".join(fields) + "\n}\n"

    def dealt(self) -> Hand:
        """The hand before its first move."""
        if names_an_object(self.game):
            raise BarahaError(f"its game is {self.game!r}, and a file may not name code to run")
        hand = Hand(Setup(find_game(self.game), len(self.names), self.options))
        hand.deal(self.seed, self.deck, self.dealer)
        return hand

    def play(self, hand: Hand) -> Iterator["Played"]:
        """Make the moves one by one on the hand that `dealt` gave, checking each and then the outcome."""
        for number, actions in enumerate(self.moves, start=1):
            seats = hand.seats_to_move
            if not seats or len(actions) != len(seats):
                raise BarahaError(f"move {number} has {len(actions)} actions, and {len(seats)} seats are to move")
            choices = [Choice(seat, action, *hand.observe(seat)) for seat, action in zip(seats, actions, strict=True)]
            for seat, action, _, mask in choices:
                if not (0 <= action < len(mask) and mask[action]):
                    raise BarahaError(
                        f"move {number} gives seat {seat} action {quoted(action)}, which is not legal there"
                    )
            yield Played(choices, make_move(hand, actions, self.measured if number == len(self.moves) else None))
        if hand.movers:
            raise BarahaError("its moves stop before the hand is over")
        if len(self.rewards) != len(self.names) or not np.allclose(self.rewards, hand.rewards(), atol=1e-3):
            raise BarahaError("its moves do not lead to the rewards that it records")


class Choice(NamedTuple):
    """One seat's action, and what the seat saw when it chose."""

    seat: int
    action: int
    observation: np.ndarray
    mask: np.ndarray


class Played(NamedTuple):
    choices: list[Choice]
    events: list[Event]


def stored_options(setup: Setup) -> dict[str, Any]:
    return json.loads(json.dumps(dataclasses.asdict(setup.options)))


def make_move(hand: Hand, actions: Sequence[int], measured: Measured | None = None) -> list[Event]:
    """Make a legal move, and tell all that happened in it."""
    if measured is not None:
        if "timed_seat" not in (hand.records.dtype.names or ()) or measured.seat >= hand.setup.players:
            raise BarahaError(f"seat {measured.seat} of this game has no time to measure")
        hand.records["timed_seat"], hand.records["measured_time"] = measured.seat, measured.seconds
    before = hand.records.copy().view(np.recarray)[0]
    hand.move(actions)
    return list(hand.setup.game.words.move_events(before, actions, hand.table, hand.faces))
