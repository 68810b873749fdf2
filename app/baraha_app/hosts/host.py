"""What the hosts of all games share: the run of a match, and what each seat is told of it."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from baraha.arguments import one_of
from baraha.bots.lookahead import LookaheadBot
from baraha.engine.chance import derive_seed
from baraha.engine.game import Event, Game
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.play.bot_seats import Position
from baraha.play.replay import Decision, Person, Replay, record
from baraha_app.hosts.advice import advise
from baraha_app.hosts.phrases import YOU

# Something to show one seat, as JSON can carry it. It never holds a card that the seat has not seen.
View: TypeAlias = dict[str, Any]

UNTIMED = "untimed"
MOVES_IN_A_HINT = 3
_JSON_SAFE = 2**53  # Larger integers do not survive every JSON reader.


class RefusedError(BarahaError):
    """Something that the rules do not allow. The message is a sentence for the player, and nothing has changed."""


class Move(BaseModel):
    """What a person does when asked, in terms of cards rather than action numbers."""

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
    bots: Mapping[str, str]  # what each of the game's own bots does, by name


class Settings(BaseModel):
    """What stays the same throughout a match."""

    players: int
    seed: int
    speed: str | None = None  # of the bots in a race; None for the game's usual one
    options: dict[str, Any] = {}  # the game's keywords, with plain keys
    can_time: bool = True  # False where keys do not arrive as they are pressed
    drew_for_seats: bool = False  # the seats are in the order that `Host.seat_order` gave


class Progress(BaseModel):
    """How far a match has got. With its `Settings`, this is all that it takes to go on with it."""

    number: int = 0  # of the hand, from 1
    scores: list[float] = []  # by seat, with this hand counted once it is over
    last_rewards: list[float] = []  # of the hand before
    names: list[str] = []
    people: list[int] = []  # the seats that were dealt to people
    dealer: int | None = None
    deck: list[int] | None = None  # only in a practice hand; otherwise the seed decides
    moves: list[list[int]] = []
    chosen: dict[int, int] = {}  # by seat, the actions given so far towards the next move
    missed: dict[int, list[int]] = {}  # by a person's seat, the moves that a bot made for them


class Host(ABC):
    """Runs a match. Whoever drives it calls `deal`, and then answers for the seats in `awaited`.

    A person answers with `act`, and bots with `take_bots_choices`. A host holds no bot, and knows no clock.

    Args:
        progress: What `progress.model_dump()` gave, to go on from there.
    """

    game: ClassVar[Game]
    guide: ClassVar[Guide]
    moves: ClassVar[TypeAdapter[Any]]  # reads a `Move` from JSON
    progress_type: ClassVar[type[Progress]] = Progress
    # For a game with a race: the options behind each speed of the bots, and the usual speed.
    speeds: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    usual_speed: ClassVar[str] = UNTIMED
    judges_moves: ClassVar[bool] = False  # A review gives a verdict on each move, and offers to try it again.

    def __init__(self, settings: Settings, progress: Mapping[str, Any] | None = None) -> None:
        if settings.speed not in (None, UNTIMED) and not self.speeds:
            raise BarahaError(f"{self.game.name} has no race, so it takes no speed")
        speed = one_of("speed", settings.speed or self.usual_speed, list(self.speeds or [UNTIMED]))
        self.settings = settings
        self.timed = settings.can_time and speed != UNTIMED
        self.setup = Setup(self.game, settings.players, {**self.speeds.get(speed, {}), **settings.options})
        # A speed only scales the race to suit people, so bots are loaded without it, and are not warned of it.
        self.bots_setup = Setup(self.game, settings.players, settings.options)
        self.hand = Hand(self.setup)
        self.progress = self.progress_type.model_validate(progress or {"scores": [0.0] * self.setup.players})
        # By a person's seat, what they have been shown of this hand: `events`, and the `table` after them.
        self.steps: dict[int, list[View]] = {}
        self.steps_skipped = 0  # how many of them came before a practice hand was taken up
        if self.progress.number:
            self._lay_out()

    # Running the match

    @property
    def over(self) -> bool:
        """Whether the hand has ended, or none has been dealt."""
        return not self.hand.waiting

    @property
    def awaited(self) -> list[int]:
        """The seats that must answer before the hand can go on."""
        return [seat for seat in self.hand.seats_to_move if seat not in self.progress.chosen]

    @property
    def racing(self) -> bool:
        """Whether all have chosen, and the table waits only for people's reaction times."""
        return bool(self.awaited) and len(self.progress.chosen) == len(self.hand.seats_to_move)

    @property
    def question(self) -> str:
        """A name for what the table is asking now. An answer carries it, so that it cannot be taken for a later one."""
        return f"{self.progress.number}.{len(self.progress.moves)}" + (".race" if self.racing else "")

    @property
    def position(self) -> Position:
        deck = None if self.progress.deck is None else tuple(self.progress.deck)
        return Position(self._hand_seed, self.progress.dealer, deck, tuple(map(tuple, self.progress.moves)))

    def deal(self, names: Sequence[str], people: Sequence[int], opening: Hand | None = None) -> None:
        """Begin the next hand. With an `opening`, it has that hand's cards, and begins after that hand's moves."""
        if not self.over:
            raise RefusedError(f"Finish this {self.guide.hand} first.")
        self.progress = self.progress_type(
            number=self.progress.number + 1,
            scores=self.progress.scores,
            last_rewards=self.hand.rewards() if self.progress.number else [],
            names=list(names),
            people=list(people),
        )
        if opening is None:
            self.progress.dealer = self._choose_dealer()
        else:
            self.progress.dealer = opening.dealer
            self.progress.deck = opening.deck()
            self.progress.moves = [list(actions) for actions in opening.moves]
        self._lay_out()
        self.steps_skipped = 0 if opening is None else 1 + len(opening.moves)

    def act(self, seat: int, move: Move) -> None:
        """Take a person's answer, or refuse it."""
        if seat not in self.awaited:
            raise RefusedError(f"This {self.guide.hand} is over." if self.over else "It is not your turn.")
        self._take_move(seat, move)
        self._move_if_all_have_answered()

    def take_bots_choices(self, actions: Mapping[int, int]) -> None:
        """Take the legal actions that bots chose, by seat. A bot may stand in for a person."""
        for seat in self.awaited:
            if seat in actions:
                self._take_bots_choice(seat, actions[seat])
        self._move_if_all_have_answered()

    def replay(self) -> Replay:
        """The finished hand. It holds every card, so an unfinished one is refused."""
        if not self.over:
            raise RefusedError(f"A {self.guide.hand} can be saved once it is over.")
        people = [Person(seat=seat, missed=self.progress.missed.get(seat, [])) for seat in self.progress.people]
        return record(self.hand.tables, 0, self.progress.names, self._hand_seed, people=people)

    @property
    def _hand_seed(self) -> int:
        # Derived one way, so that a saved hand tells nothing of the next.
        return derive_seed(self.settings.seed, "match", self.progress.number) % _JSON_SAFE

    def _lay_out(self) -> None:
        """Deal the hand that `progress` describes, and make the moves that it already has."""
        self.hand.deal(self._hand_seed, self.progress.deck, self.progress.dealer)
        self.steps = {seat: [] for seat in self.progress.people}
        self._events_shown = 0
        self._begin_hand()
        self._show_new_events()
        for actions in self.progress.moves:
            self._play(actions)

    def _take_bots_choice(self, seat: int, action: int) -> None:
        self.progress.chosen[seat] = action
        if seat in self.progress.people:
            self.progress.missed.setdefault(seat, []).append(len(self.progress.moves))

    def _move_if_all_have_answered(self) -> None:
        if self.over or self.awaited:
            return
        actions = [self.progress.chosen[seat] for seat in self.hand.seats_to_move]
        self.progress.chosen = {}
        self.progress.moves.append(actions)
        self._play(actions)
        if self.over:
            shares = self.game.share.of(np.array([self.hand.rewards()]))[0]
            self.progress.scores = (np.array(self.progress.scores) + shares).tolist()

    def _play(self, actions: Sequence[int]) -> None:
        self.hand.move(actions, self._measured_times(actions))
        self._show_new_events()

    # Telling a seat

    def names_for(self, seat: int) -> list[str]:
        """The players' names, as they are said to the person in this seat."""
        return [YOU if other == seat else name for other, name in enumerate(self.progress.names)]

    def view(self, seat: int) -> View:
        """The present state from a person's seat."""
        is_asked = seat in self.awaited
        # Who has answered is told only to those who have too. A quick answer may mean four of a kind.
        waiting_for = [] if is_asked else [other for other in self.awaited if other in self.progress.people]
        return {
            "number": self.progress.number,
            "question": self.question,
            "table": self.steps[seat][-1]["table"],
            "prompt": self._prompt(seat) if is_asked else None,
            "waiting_for": waiting_for,
            "outcome": self._outcome_for(seat) if self.over else None,
        }

    def log(self, seat: int, steps: int | None = None) -> list[str]:
        """The sentences that the seat has been told in this hand, or in its first few steps."""
        return [event["text"] for step in self.steps[seat][:steps] for event in step["events"] if event["text"]]

    def hinter(self, seat: int) -> Callable[[LookaheadBot], View]:
        """A function that has the expert advise the seat. It may run on another thread, while the match goes on."""
        if seat not in self.awaited or self.racing:
            raise RefusedError("There is nothing to choose now.")
        observation, mask = self.hand.observe(seat)
        describe = functools.partial(self.describe, observation=observation, faces=self.hand.faces)
        moves = {action: self.move_for(seat, action).model_dump() for action in np.flatnonzero(mask).tolist()}
        reward_range = self.reward_range(self.setup.players)

        def hint(expert: LookaheadBot) -> View:
            advice = advise(expert, observation, mask, describe, reward_range)[:MOVES_IN_A_HINT]
            return {
                "moves": [option.view() | {"move": moves[option.action]} for option in advice],
                "assumes": f"Your {self.guide.chance}, from what you have seen, if all play on like the champion.",
            }

        return hint

    def _show_new_events(self) -> None:
        events = self.hand.history()[self._events_shown :]
        self._events_shown += len(events)
        self._follow(events)
        for seat in self.steps:
            known = [event for event in events if not event.private or event.seat == seat]
            self._add_step(seat, known, self._table(seat))

    def _add_step(self, seat: int, events: Sequence[Event], table: View) -> None:
        names = self.names_for(seat)
        told = [
            {
                "kind": event.kind,
                "seat": event.seat,
                "cards": event.cards,
                "number": event.number,
                "text": self._sentence(event, names),
            }
            for event in events
        ]
        self.steps[seat].append({"events": told, "table": table})

    # What a game may add

    @classmethod
    def seat_order(cls, players: int, seed: int) -> list[int]:
        """For each seat, which of the entrants takes it, where they do not choose for themselves."""
        return list(range(players))

    def _choose_dealer(self) -> int | None:
        """The dealer of the hand that `progress` has just begun, or None to draw one."""
        return None

    def _begin_hand(self) -> None:  # noqa: B027 (optional)
        """The cards have been dealt, and nobody has been shown them yet."""

    def _follow(self, events: Sequence[Event]) -> None:  # noqa: B027 (optional)
        """These have just happened, and `_table` is about to be asked for."""

    def _measured_times(self, actions: Sequence[int]) -> Mapping[int, float]:
        """People's times by seat, if these actions run a race."""
        return {}

    def _outcome_for(self, seat: int) -> View:
        return self.outcome(self.hand, self.names_for(seat), seat)

    # What a game must provide

    @staticmethod
    @abstractmethod
    def describe(action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        """An action in a player's words. Actions that come to the same thing read alike."""

    @staticmethod
    @abstractmethod
    def reward_range(players: int) -> tuple[float, float]:
        """The worst and the best that a seat can get."""

    @staticmethod
    @abstractmethod
    def result(reward: float) -> str:
        """How a hand went for a seat with this reward, in a word."""

    @staticmethod
    @abstractmethod
    def outcome(hand: Hand, names: Sequence[str], you: int | None) -> View:
        """How a hand ended: whether it went `well` for you, a `headline`, the `reason`, and `rows`.

        A row has a `seat`, its `cards`, a `note`, and whether it `lost`. All of it is public.
        """

    @staticmethod
    @abstractmethod
    def frame(
        hand: Hand, events: Sequence[Event], decisions: Sequence[Decision], names: Sequence[str], you: int | None
    ) -> View:
        """A frame of a review: the table with every card, after these events and before these decisions.

        It has `facts` of the table, its `cards`, `lines` that may be `secret` from `you`, `seats` and `movers`.
        """

    @abstractmethod
    def move_for(self, seat: int, action: int) -> Move:
        """The move with which a person would take this action."""

    @abstractmethod
    def _take_move(self, seat: int, move: Move) -> None:
        """Note an awaited person's answer in `progress`, or raise `RefusedError`."""

    @abstractmethod
    def _table(self, seat: int) -> View:
        """The table from a seat."""

    @abstractmethod
    def _prompt(self, seat: int) -> View:
        """What an awaited person is asked: a `kind`, a `text`, and the choices."""

    @abstractmethod
    def _sentence(self, event: Event, names: Sequence[str]) -> str:
        """An event in words; empty if it needs none."""
