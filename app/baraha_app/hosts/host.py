"""What the hosts of all games share."""

import functools
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from baraha.arguments import one_of, overridden, seed_or_random
from baraha.bots.loading import bot_names
from baraha.engine.chance import derive_seed
from baraha.engine.game import Event, Game
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.play.match import Match
from baraha.play.replay import Decision, Replay
from baraha_app.hosts.advice import advise
from baraha_app.hosts.opponents import EXPERT, NAME_IN_REPLAYS, Entrant, Loader, entrants, load_bot, seat_names
from baraha_app.hosts.phrases import YOU, with_symbols

# Something to show the person, as JSON can carry it. It never holds a card that they cannot see.
View: TypeAlias = dict[str, Any]

UNTIMED = "untimed"
HINTS = 3


class RefusedError(BarahaError):
    """A move that the rules do not allow. The message is a sentence for the player, and nothing has changed."""


class Move(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)


@dataclass(frozen=True)
class Guide:
    """What a newcomer is told of a game."""

    origin: str
    summary: str
    rules: Mapping[str, Sequence[str]]  # points, by heading
    hand: str  # what one deal is called
    score: str  # what the score counts
    chance: str  # what a hint's figure is


@dataclass(frozen=True)
class Request:
    """The table that a person asks for."""

    players: int | None = None
    bots: Sequence[str] = ()
    speed: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    can_time: bool = True  # False where keys do not arrive as they are pressed
    load: Loader = load_bot
    names: Mapping[str, str] = field(default_factory=dict)  # for specs that already have one


class Host(ABC):
    game: ClassVar[Game]
    guide: ClassVar[Guide]
    moves: ClassVar[TypeAdapter[Any]]  # reads a move from JSON
    # For a game with a race: the options behind each speed of the bots, and the usual speed.
    speeds: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    usual_speed: ClassVar[str] = UNTIMED
    judges_moves: ClassVar[bool] = False  # in a review

    _practice = False

    def __init__(self, request: Request) -> None:
        speed = one_of("speed", request.speed or self.usual_speed, list(self.speeds or [UNTIMED]))
        self.timed = request.can_time and speed != UNTIMED
        self.setup = Setup(self.game, request.players, overridden(self.speeds.get(speed, {}), request.options))
        # A speed only scales the race to suit a person, so bots are not warned of it.
        self._bots_setup = Setup(self.game, request.players, request.options)
        seed = seed_or_random(request.seed)
        self._chance = random.Random(derive_seed(seed, "host"))
        seated = self._take_seats(entrants(self._bots_setup, request.bots, seed, request.load, request.names))
        self.match = Match(self.setup, [entrant.bot for entrant in seated], seed)
        self.person = self.match.person
        # A user's own file may hold any network.
        own = not set(request.bots) <= set(bot_names(self.game))
        self.may_be_slow = own or any(bot and bot.is_slow for _, bot in seated)
        self.names = seat_names(seated, self.person)
        self._load = request.load
        self._log: list[View] = []  # the events of this hand that the person knows of
        self._steps: list[View] = []
        self._outcome: View | None = None

    def deal(self) -> list[View]:
        """Begin the next hand. Like `act`, it returns the steps to show: `events`, and the `table` after them."""
        if not self.match.over:
            raise RefusedError(f"Finish this {self.guide.hand} first.")
        self._log, self._steps, self._outcome = [], [], None
        self._deal()
        return self._play_on()

    def act(self, move: Move) -> list[View]:
        """Make the person's move, and then the bots' until it is the person's turn again."""
        if not self.match.persons_turn:
            raise RefusedError(f"This {self.guide.hand} is over." if self.match.over else "It is not your turn.")
        self._steps = []
        self._act(move)
        return self._play_on()

    def resume(self) -> list[View]:
        """Go on after a bot has failed."""
        self._steps = []
        return self._play_on()

    def view(self) -> View:
        players = zip(self.names, self.match.scores, strict=True)
        return {
            "game": self.game.name,
            "number": self.match.hands_dealt,
            "practice": self._practice,
            "you": self.person,
            "players": [{"name": name, "score": round(score, 2)} for name, score in players],
            "table": self._table(),
            "prompt": self._prompt() if self.match.persons_turn else None,
            "outcome": self._outcome,
            "log": [event["text"] for event in self._log if event["text"]],
        }

    def hint(self) -> list[View]:
        """The expert's best moves in the person's place, each with the chance that it leaves."""
        return self.hinter()()

    def hinter(self) -> Callable[[], list[View]]:
        """`hint` for the present position, to be worked out later while the match may go on."""
        if not self.match.persons_turn:
            raise RefusedError("There is nothing to choose now.")
        observation, mask = self.match.hand.observe(self.person)
        describe = functools.partial(self.describe, observation=observation, faces=self.match.hand.faces)
        moves = {action: self._move_for(action).model_dump() for action in np.flatnonzero(mask).tolist()}

        def work_out() -> list[View]:
            advice = advise(self._expert, observation, mask, describe, self.rewards(self.setup.players))[:HINTS]
            return [
                {"text": each.text, "probability": each.probability, "chance": each.chance, "move": moves[each.action]}
                for each in advice
            ]

        return work_out

    def replay(self) -> Replay:
        return self.match.replay([NAME_IN_REPLAYS if name == YOU else name for name in self.names])

    @classmethod
    def rehearse(cls) -> None:
        """Play a hand aside. Code is compiled on first use, and nobody should wait for that in mid-hand."""
        host = cls(Request(seed=0, can_time=False))
        host.deal()
        host.hint()
        while not host.match.over:
            action = host.match.hand.observe(host.person)[1].argmax()
            host.act(host._move_for(int(action)))
        host.replay()

    @classmethod
    def describe(cls, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        """An action in a player's words. Actions that come to the same thing read alike."""
        return with_symbols(cls.game.words.action(action, observation, faces))

    @functools.cached_property
    def _expert(self) -> Any:
        return self._load(EXPERT, self._bots_setup, 0)

    def _play_on(self) -> list[View]:
        while not (self.match.over or self.match.persons_turn):
            self._show(self.match.move(self.match.choose()))
        if self.match.over:
            self._outcome = self._tell_outcome()
        else:
            self._prepare_turn()
        return self._steps

    def _show(self, events: Sequence[Event], table: View | None = None) -> None:
        told = [
            {"kind": each.kind, "seat": each.seat, "cards": each.cards, "number": each.number, "text": self._tell(each)}
            for each in events
        ]
        self._log += told
        self._steps.append({"events": told, "table": table or self._table()})

    def _events(self, kind: str) -> list[View]:
        return [event for event in self._log if event["kind"] == kind]

    def _take_seats(self, entrants: list[Entrant]) -> list[Entrant]:
        """The entrants by seat."""
        return entrants

    def _prepare_turn(self) -> None:  # noqa: B027 (optional)
        """The person is about to be asked."""

    @staticmethod
    @abstractmethod
    def rewards(players: int) -> tuple[float, float]:
        """The worst and the best that a seat can get."""

    @staticmethod
    @abstractmethod
    def still(
        hand: Hand, events: Sequence[Event], decisions: Sequence[Decision], names: Sequence[str], you: int | None
    ) -> View:
        """A frame of a review: the table with every card, after these events and before these decisions.

        It has `facts` of the table, its `cards`, `lines` that may be `secret` from `you`, and `seats`.
        """

    @abstractmethod
    def _deal(self) -> None:
        """Deal, and `_show` it."""

    @abstractmethod
    def _act(self, move: Move) -> None:
        """Play the person's move and `_show` it, or refuse it."""

    @abstractmethod
    def _move_for(self, action: int) -> Move:
        """The move that would make the person take this action."""

    @abstractmethod
    def _table(self) -> View:
        """The table from the person's seat."""

    @abstractmethod
    def _prompt(self) -> View:
        """What the person is asked: a `kind`, a `text`, and the choices."""

    @abstractmethod
    def _tell(self, event: Event) -> str:
        """An event as a sentence; empty if it needs none."""

    @abstractmethod
    def _tell_outcome(self) -> View:
        """Whether it went `well` for the person, a `headline`, the `reason`, and `rows` of a seat, cards and a note."""
