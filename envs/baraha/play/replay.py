"""A replay: what it takes to play one finished hand again, exactly, and its file."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from baraha.arguments import plain_keys, seed_or_random
from baraha.cards import card_names
from baraha.engine.chance import table_keys
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.history import Timing
from baraha.engine.importing import names_an_object
from baraha.engine.table import MAX_SEATS
from baraha.engine.tables import Tables
from baraha.errors import BarahaError, printable, quoted
from baraha.files import decode_text, read_bytes, user_path
from baraha.games import make_setup

FORMAT_VERSION = 2
LONGEST_NAME, LONGEST_REASON = 40, 2000
MAX_MOVES = 100_000
MAX_BYTES = 10_000_000


def _printable(text: str) -> str:
    if printable(text) != text:
        raise ValueError("it holds a control character")
    return text


T = TypeVar("T")
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(_printable)]
BySeat = Annotated[list[T], Field(max_length=MAX_SEATS, fail_fast=True)]


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True)


class Measured(_Strict):
    """A person's time in the race that ends the hand. It replaces the drawn one."""

    seat: int = Field(ge=0)
    seconds: float = Field(ge=0, le=1e9)


class Forfeit(_Strict):
    """A `seat` that gave no legal action after the last move, and the `reason`."""

    seat: int = Field(ge=0)
    reason: Annotated[str, Field(max_length=LONGEST_REASON), AfterValidator(_printable)]


class Decision(NamedTuple):
    """One seat's action, and what the seat saw when it chose."""

    seat: int
    observation: np.ndarray  # int8 [D]
    mask: np.ndarray  # int8 [A]
    action: int


class Replay(_Strict):
    """Version 1 has no `table` and no `forfeits`."""

    version: int
    game: str = Field(max_length=100)
    options: dict[str, Any]
    names: BySeat[Name]
    seed: int  # with `table`, it decides any chance beyond the cards, such as reaction times
    table: int = Field(0, ge=0, lt=2**63)
    dealer: int
    deck: str = Field(max_length=10_000)  # typed cards, in the order dealt and drawn
    # For each move, the actions of the seats that made it.
    moves: list[BySeat[int]] = Field(max_length=MAX_MOVES, fail_fast=True)
    measured: Measured | None = None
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
        hand = Hand(setup := make_setup(self.game, len(self.names), self.options))
        key, deck = table_keys(seed_or_random(self.seed), np.array([self.table])), setup.read_deck(self.deck)
        # A game's own rolls follow the shuffle's, so a shuffled hand is shuffled again.
        hand.deal_key(key, setup.read_dealer(self.dealer), None)
        if hand.deck() != deck:
            hand.deal_key(key, self.dealer, deck)
        return hand

    def play(self, hand: Hand) -> Iterator[list[Decision]]:
        """Make the moves one by one on the hand that `dealt` gave, checking each and then the outcome."""
        timing = Timing(self.measured.seat, self.measured.seconds) if self.measured else None
        for number, actions in enumerate(self.moves, start=1):
            seats = hand.seats_to_move
            if not seats or len(actions) != len(seats):
                raise BarahaError(f"move {number} has {len(actions)} actions, and {len(seats)} seats are to move")
            decisions = [
                Decision(seat, *hand.observe(seat), action) for seat, action in zip(seats, actions, strict=True)
            ]
            for seat, _, mask, action in decisions:
                if not (0 <= action < len(mask) and mask[action]):
                    raise BarahaError(
                        f"move {number} gives seat {seat} action {quoted(action)}, which is not legal there"
                    )
            hand.move(actions, timing if number == len(self.moves) else None)
            yield decisions
        if offenders := {forfeit.seat for forfeit in self.forfeits}:
            if not offenders <= set(hand.seats_to_move):
                raise BarahaError("it has a forfeit by a seat that was not to move")
            hand.forfeit(offenders)
        if hand.waiting:
            raise BarahaError("its moves stop before the hand is over")
        if len(self.rewards) != len(self.names) or not np.allclose(self.rewards, hand.rewards(), atol=1e-3):
            raise BarahaError("its moves do not lead to the rewards that it records")


def record(
    tables: Tables, row: int, names: Sequence[str], seed: int, table: int = 0, forfeits: Mapping[int, str] | None = None
) -> Replay:
    """A finished hand that was the first at the numbered table under this seed. `forfeits` has reasons by seat."""
    setup, timing = tables.setup_at(row), tables.timing_at(row)
    return Replay(
        version=FORMAT_VERSION,
        game=setup.game.id,
        options=setup.stored_options,
        names=[printable(name)[-LONGEST_NAME:] or "Bot" for name in names],
        seed=seed,
        table=table,
        dealer=tables.dealer_at(row),
        deck=card_names(tables.deck_at(row)),
        moves=[list(actions) for actions in tables.moves_at(row)],
        measured=timing and Measured(seat=timing.seat, seconds=timing.seconds),
        forfeits=[Forfeit(seat=seat, reason=why[:LONGEST_REASON]) for seat, why in (forfeits or {}).items()],
        rewards=[round(reward, 4) for reward in tables.take(np.array([row])).rewards()[0].tolist()],
    )


@dataclass(frozen=True, repr=False)
class SavedHand:
    """What `load_replay` gives. It prints as the hand's events, and iterates over its decisions."""

    game: str
    options: dict[str, Any]
    names: list[str]  # by seat
    decisions: list[Decision]  # in the order made, forced ones included
    rewards: list[float]  # by seat
    forfeits: list[Forfeit]
    events: list[Event]  # all of them, private ones included

    def __iter__(self) -> Iterator[Decision]:
        return iter(self.decisions)

    def __len__(self) -> int:
        return len(self.decisions)

    def __repr__(self) -> str:
        seats = ", ".join(f"player_{seat} is {name}" for seat, name in enumerate(self.names))
        return "\n".join([f"{self.game}: {seats}", *map(str, self.events), *(each.reason for each in self.forfeits)])


def load_replay(path: str | os.PathLike[str]) -> SavedHand:
    """Read a hand that the arena, `baraha play` or the browser saved, and check it by playing it again.

    Returns:
        Its `decisions`, each with `seat`, `observation` [D], `mask` [A] and `action`; its `rewards` and `names` by
        seat; its `events`; and its `forfeits`, each with `seat` and `reason`.
    """
    replay = read_replay(user_path(path))
    hand = replay.dealt()
    decisions = [decision for move in replay.play(hand) for decision in move]
    options = hand.setup.stored_options
    return SavedHand(replay.game, options, replay.names, decisions, hand.rewards(), replay.forfeits, hand.history())


def write_replay(replay: Replay, path: Path) -> None:
    """Write a new file. One that is already there is left alone."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(replay.to_json())
    except FileExistsError:
        raise BarahaError(f"{path} already exists; choose another name") from None
    except (OSError, ValueError) as error:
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
    text = decode_text(content)
    if text.count("[") + text.count("{") > 2 * MAX_MOVES:  # Each would take many times its size in memory.
        raise BarahaError(f"it holds more than the limit of {MAX_MOVES:,} moves")
    try:
        fields = json.loads(text, parse_float=_whole_if_exact)
    except (ValueError, RecursionError) as error:
        raise BarahaError(f"it is cut off, or is not JSON ({error})") from None
    fields = plain_keys(fields) if isinstance(fields, dict) else {}
    fields |= {name: plain_keys(value) for name, value in fields.items() if isinstance(value, dict)}
    if (version := fields.get("version")) is None:
        raise BarahaError("it has no format version, so it is not a hand saved by Baraha")
    if type(version) is not int or version < 1:
        raise BarahaError(f"its version must be a number such as {FORMAT_VERSION}, not {quoted(version)}")
    if version > FORMAT_VERSION:
        raise BarahaError(f"its format is version {version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")
    try:
        return Replay.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise BarahaError(f"its field {'.'.join(map(str, fault['loc']))} is wrong: {cause}") from None


def _whole_if_exact(text: str) -> float:
    """JSON has one kind of number, and some writers put 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
