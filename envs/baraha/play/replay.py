"""A replay: what it takes to play one finished hand again, exactly, and its file."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError

from baraha.arguments import plain_keys, seed_or_random
from baraha.cards import card_names
from baraha.engine.chance import table_keys
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.importing import names_an_object
from baraha.engine.table import MAX_SEATS
from baraha.engine.tables import Tables
from baraha.errors import BarahaError, printable, quoted
from baraha.files import check_format_version, decode_text, read_bytes, user_path
from baraha.games import make_setup

FORMAT_VERSION = 3
LONGEST_NAME = 40
LONGEST_REASON = 2000
MAX_MOVES = 100_000
MAX_BYTES = 10_000_000
UNNAMED_PERSON = "Human"  # the name of someone who plays alone against bots

# What may come before a replay's opening brace, in any Unicode encoding: byte-order marks, zeros and white space.
_LEADING_BYTES = b"\xef\xbb\xbf\xfe\xff\x00 \t\r\n"


class NotAReplayError(BarahaError):
    """A file of some other kind, as opposed to a replay that is damaged."""


def _printable(text: str) -> str:
    if printable(text) != text:
        raise PydanticCustomError("unprintable", "it holds a control character")
    return text


T = TypeVar("T")
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(_printable)]
Seat = Annotated[int, Field(ge=0, lt=MAX_SEATS)]
BySeat = Annotated[list[T], Field(max_length=MAX_SEATS, fail_fast=True)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class Measured(_Strict):
    """A person's time in the race that ends the hand. It replaces the drawn one."""

    seat: Seat
    seconds: float = Field(ge=0, le=1e9)


class Person(_Strict):
    """A `seat` that a person held. `missed` are the moves, counted from 0, that a bot made there in their absence."""

    seat: Seat
    missed: list[int] = Field(default=[], max_length=MAX_MOVES, fail_fast=True)


class Forfeit(_Strict):
    """A `seat` that gave no legal action after the last move, and the `reason`."""

    seat: Seat
    reason: Annotated[str, Field(max_length=LONGEST_REASON), AfterValidator(_printable)]


class Decision(NamedTuple):
    """One seat's action, and what the seat saw when it chose."""

    seat: int
    observation: np.ndarray  # int8 [D]
    mask: np.ndarray  # int8 [A]
    action: int


class Replay(_Strict):
    """A finished hand, in the newest format. `parse_replay` brings older files up to it."""

    version: int
    game: str = Field(max_length=100)
    options: dict[str, Any]
    names: BySeat[Name]
    people: BySeat[Person] = []
    seed: int  # with `table`, it decides any chance beyond the cards, such as reaction times
    table: int = Field(0, ge=0, lt=2**63)
    dealer: int
    deck: str = Field(max_length=10_000)  # typed cards, in the order dealt and drawn
    # For each move, the actions of the seats that made it.
    moves: list[BySeat[int]] = Field(max_length=MAX_MOVES, fail_fast=True)
    measured: BySeat[Measured] = []
    forfeits: BySeat[Forfeit] = []
    rewards: BySeat[float]  # a check that the hand came out the same

    def to_json(self) -> str:
        """One field a line."""
        fields = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in self.model_dump().items())
        return "{\n" + ",\n".join(fields) + "\n}\n"

    def dealt(self) -> Hand:
        """The hand before its first move."""
        if names_an_object(self.game):
            raise BarahaError(f"its game is {self.game!r}, and a file may not name code to run")
        setup = make_setup(self.game, len(self.names), self.options)
        key = table_keys(seed_or_random(self.seed), np.array([self.table]))
        deck = setup.read_deck(self.deck)
        hand = Hand(setup)
        # A game's own rolls follow the shuffle's, so a hand that was shuffled is shuffled again.
        hand.deal_key(key, setup.read_dealer(self.dealer), None)
        if hand.deck() != deck:
            hand.deal_key(key, self.dealer, deck)
        return hand

    def play(self, hand: Hand) -> Iterator[list[Decision]]:
        """Make the moves one by one on the hand that `dealt` gave, checking each and then the outcome."""
        self._check_seats()
        times = {measured.seat: measured.seconds for measured in self.measured}
        for number, actions in enumerate(self.moves, start=1):
            decisions = _legal_decisions(hand, actions, number)
            hand.move(actions, times if number == len(self.moves) else None)
            yield decisions
        offenders = {forfeit.seat for forfeit in self.forfeits}
        if not offenders <= set(hand.seats_to_move):
            raise BarahaError("it has a forfeit by a seat that was not to move")
        if offenders:
            hand.forfeit(offenders)
        if hand.waiting:
            raise BarahaError("its moves stop before the hand is over")
        if len(self.rewards) != len(self.names) or not np.allclose(self.rewards, hand.rewards(), atol=1e-3):
            raise BarahaError("its moves do not lead to the rewards that it records")

    def _check_seats(self) -> None:
        listed = {
            "people": [person.seat for person in self.people],
            "measured": [measured.seat for measured in self.measured],
        }
        for field, seats in listed.items():
            if len(set(seats)) < len(seats) or max(seats, default=0) >= len(self.names):
                raise BarahaError(f"its field {field} names a seat twice, or one that the table does not have")


def _legal_decisions(hand: Hand, actions: Sequence[int], number: int) -> list[Decision]:
    seats = hand.seats_to_move
    if not seats or len(actions) != len(seats):
        raise BarahaError(f"move {number} has {len(actions)} actions, and {len(seats)} seats are to move")
    decisions = [Decision(seat, *hand.observe(seat), action) for seat, action in zip(seats, actions, strict=True)]
    for seat, _, mask, action in decisions:
        if not (0 <= action < len(mask) and mask[action]):
            raise BarahaError(f"move {number} gives seat {seat} action {quoted(action)}, which is not legal there")
    return decisions


def record(
    tables: Tables,
    row: int,
    names: Sequence[str],
    seed: int,
    table: int = 0,
    forfeits: Mapping[int, str] | None = None,
    people: Sequence[Person] = (),
) -> Replay:
    """A finished hand that was the first at the numbered table under this seed. `forfeits` has reasons by seat."""
    setup = tables.setup_at(row)
    return Replay(
        version=FORMAT_VERSION,
        game=setup.game.id,
        options=setup.stored_options,
        names=[printable(name)[-LONGEST_NAME:] or "Bot" for name in names],
        people=list(people),
        seed=seed,
        table=table,
        dealer=tables.dealer_at(row),
        deck=card_names(tables.deck_at(row)),
        moves=[list(actions) for actions in tables.moves_at(row)],
        measured=[Measured(seat=seat, seconds=seconds) for seat, seconds in sorted(tables.times_at(row).items())],
        forfeits=[Forfeit(seat=seat, reason=why[:LONGEST_REASON]) for seat, why in (forfeits or {}).items()],
        rewards=[round(reward, 4) for reward in tables.take(np.array([row])).rewards()[0].tolist()],
    )


@dataclass(frozen=True, repr=False)
class SavedHand:
    """A saved hand. It prints as the hand's events, and iterates over its decisions.

    Attributes:
        game: The game's id.
        options: The game's options.
        names: The players' names, by seat.
        decisions: Every decision in order, forced ones included. Each has `seat`, `observation` [D], `mask` [A] and
            `action`.
        rewards: The rewards, by seat.
        forfeits: Each `seat` that gave no legal action, with the `reason`.
        events: Every `Event`, private ones included.
        people: Each `seat` that a person held, and the moves that they `missed`, which a bot made for them.
        measured: Each person's `seat` and `seconds` in a timed race.
    """

    game: str
    options: dict[str, Any]
    names: list[str]
    decisions: list[Decision]
    rewards: list[float]
    forfeits: list[Forfeit]
    events: list[Event]
    people: list[Person]
    measured: list[Measured]

    def __iter__(self) -> Iterator[Decision]:
        return iter(self.decisions)

    def __len__(self) -> int:
        return len(self.decisions)

    def __repr__(self) -> str:
        seats = ", ".join(f"player_{seat} is {name}" for seat, name in enumerate(self.names))
        reasons = [forfeit.reason for forfeit in self.forfeits]
        return "\n".join([f"{self.game}: {seats}", *map(str, self.events), *reasons])


def load_replay(path: str | os.PathLike[str]) -> SavedHand:
    """Read a hand that the arena, `baraha play` or the browser saved, and check it by playing it again.

    Returns:
        A `SavedHand`, with the hand's `decisions`, `events` and `rewards`.
    """
    replay = read_replay(user_path(path))
    hand = replay.dealt()
    decisions = [decision for move in replay.play(hand) for decision in move]
    return SavedHand(
        game=replay.game,
        options=hand.setup.stored_options,
        names=replay.names,
        decisions=decisions,
        rewards=hand.rewards(),
        forfeits=replay.forfeits,
        events=hand.history(),
        people=replay.people,
        measured=replay.measured,
    )


class ReplayExistsError(BarahaError):
    """The name of a new replay is taken."""


def write_replay(replay: Replay, path: Path) -> None:
    """Write a new file. One that is already there is left alone, even if another process has only just made it."""
    created = False
    try:
        with path.open("x", encoding="utf-8") as file:
            created = True
            file.write(replay.to_json())
    except FileExistsError:
        raise ReplayExistsError(f"{path} already exists; choose another name") from None
    except (OSError, ValueError) as error:
        if created:
            path.unlink()  # Half a replay is of no use, and would keep its name from a second try.
        raise BarahaError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def read_replay(path: Path) -> Replay:
    try:
        return sound_replay(read_bytes(path, MAX_BYTES))
    except BarahaError as error:
        raise BarahaError(f"cannot read the replay {path}: {error}") from None


def sound_replay(content: bytes) -> Replay:
    """A replay whose hand has been played through once, so that it is known to be sound."""
    replay = parse_replay(content)
    for _ in replay.play(replay.dealt()):
        pass
    return replay


def parse_replay(content: bytes) -> Replay:
    """A replay of any version, with its fields checked but its moves not yet played."""
    if not content.lstrip(_LEADING_BYTES).startswith(b"{"):
        raise NotAReplayError("it is not a Baraha replay")
    text = decode_text(content)
    if text.count("[") + text.count("{") > 2 * MAX_MOVES:  # Each would take many times its size in memory.
        raise BarahaError(f"it holds more than the limit of {MAX_MOVES:,} moves")
    try:
        fields = json.loads(text, parse_float=_whole_if_exact, object_hook=plain_keys)
    except BarahaError:
        raise
    except (ValueError, RecursionError) as error:
        raise BarahaError(f"it is cut off, or is not JSON ({error})") from None
    if fields.get("version") is None or "moves" not in fields:
        raise NotAReplayError("it has no format version or no moves, so it is not a Baraha replay")
    if check_format_version(fields["version"], FORMAT_VERSION) < 3:
        fields = _from_one_person(fields)
    try:
        return Replay.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BarahaError(f"its field {'.'.join(map(str, fault['loc']))} is wrong: {fault['msg']}") from None


def _from_one_person(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of version 1 or 2 as those of version 3. Those had one person at most, who was known by name."""
    names, measured = fields.get("names"), fields.get("measured")
    has_person = isinstance(names, list) and UNNAMED_PERSON in names
    return fields | {
        "version": 3,
        "people": [{"seat": fields["names"].index(UNNAMED_PERSON)}] if has_person else [],
        "measured": [] if measured is None else [measured],
    }


def _whole_if_exact(text: str) -> float:
    """JSON has one kind of number, and some writers put 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
