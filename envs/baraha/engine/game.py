"""What a game provides. Everything generic (engine, adapters, bots, arena, training) works from this alone."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from baraha.cards import card_names
from baraha.engine.layout import Layout
from baraha.engine.table import MAX_ACTIONS, MAX_SEATS, ActionSet, Table
from baraha.errors import BarahaError


class Rules(NamedTuple):
    """A game's compiled functions, each marked with `@rule`."""

    # Start a hand with `draw_card`. `table.dealer` is set; set `table.turn`.
    deal: Callable[[Table], None]
    # A seat's legal actions. Never empty, even out of turn or after the end.
    legal: Callable[[Table, int], ActionSet]
    # Apply the legal action of each seat to move. Set `table.turn`, or `table.over` at the end.
    play: Callable[[Table, np.ndarray], None]
    # What a seat is paid for a finished hand.
    reward: Callable[[Table, int], float]
    # Write what a seat knows into an array of zeros.
    observe: Callable[[Table, int, np.ndarray], None]
    # Write the full-information state into an array of zeros.
    reveal: Callable[[Table, np.ndarray], None]


@dataclass(frozen=True)
class Options:
    """A game's keywords. Subclass it to add some, as fields with defaults, or to play with other cards."""

    # Those that no seat can tell from its observations or rewards, so that a bot trained with one value suits all.
    cosmetic: ClassVar[tuple[str, ...]] = ()

    def checked(self, players: int) -> "Options":
        """These options with every value checked and every default filled in, as JSON can store them."""
        return self

    def table_fields(self) -> dict[str, Any]:
        """Values to store in each table, for the rules to read."""
        return {}

    def highs(self, players: int) -> dict[str, int]:
        """The observation's and the state's fields that these options may take past their stated bound, and how far."""
        return {}

    def cards(self) -> Sequence[int]:
        """The cards in play, ascending."""
        return range(52)

    def cards_for_deck(self, deck: Sequence[int]) -> Sequence[int]:
        """The cards that a fixed deck must hold, given what it does hold."""
        return self.cards()

    def check_deck(self, deck: Sequence[int]) -> None:
        held, needed = Counter(deck), set(self.cards_for_deck(deck))
        faults = {
            "repeats": [card for card, copies in held.items() if copies > 1],
            "is missing": needed - set(held),
            "should not hold": set(held) - needed,
        }
        found = [f"{fault} {card_names(sorted(cards))}" for fault, cards in faults.items() if cards]
        if found:
            raise BarahaError(f"the deck {' and '.join(found)}; it must list each of its {len(needed)} cards once")


@dataclass(frozen=True)
class Event:
    """Something that happened in a hand. Each game's page lists its kinds, and what `number` means for each."""

    kind: str
    seat: int | None
    text: str
    cards: tuple[int, ...] = ()
    number: int | None = None
    private: bool = False  # only `seat` knows of it

    def __str__(self) -> str:
        return self.text


class Words(ABC):
    """A game in words. `faces[i]` is the real card behind a table's card number i."""

    @abstractmethod
    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        """What an action would do for the seat that has this observation."""

    @abstractmethod
    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        """What an observation says."""

    @abstractmethod
    def table(self, table: Table, faces: Sequence[int]) -> str:
        """The whole table, with every card shown."""

    @abstractmethod
    def deal_events(self, table: Table, faces: Sequence[int]) -> Iterator[Event]:
        """What happened in the deal."""

    @abstractmethod
    def move_events(self, before: Table, actions: Sequence[int], after: Table, faces: Sequence[int]) -> Iterator[Event]:
        """What happened in one move."""

    def rules(self, players: int, options: Any) -> str:
        """The rules, for a reader who is to play."""
        return f"A card game for {players} players."

    def how_to_answer(self, options: Any) -> str:
        """How moves are typed, for a reader who is not shown a list of them."""
        return ""

    def situation(self, observation: np.ndarray, faces: Sequence[int], seat: int) -> str:
        """What an observation says, for a prompt. If it speaks of other seats, it names them as the events do."""
        return self.observation(observation, faces)

    def parse(self, text: str, observation: np.ndarray, faces: Sequence[int]) -> Sequence[int]:
        """The actions that a lower-case phrase can mean, where it is not as `action` words one.

        Reasoning, wrappings and lead-ins such as "I will" are already gone. Return every action that the phrase could
        mean: it is accepted only if that leaves one legal move. Raise `BarahaError` to refuse it with a reason.
        """
        return ()


@dataclass(frozen=True)
class Baseline:
    """A fixed bot. `weigh(observation, mask, weights)` is a rule that gives weight to the actions it picks among."""

    about: str
    weigh: Callable[[np.ndarray, np.ndarray, np.ndarray], None]
    # Why it cannot play under these options, if it cannot.
    objection: Callable[[Any], str | None] | None = None


@dataclass(frozen=True)
class Share:
    """A figure that the arena reports. `of` turns the rewards [hands, seats] into each seat's share of each hand."""

    key: str
    heading: str
    of: Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Game:
    """One version of a game. Its fields are keywords only, so that more can be added anywhere."""

    name: str
    version: int
    title: str
    min_players: int
    max_players: int
    num_actions: int
    simultaneous: bool  # all seats act at once
    table: np.dtype
    observation: Layout = field(compare=False)
    state: Layout = field(compare=False)
    rules: Rules
    words: Words = field(compare=False)
    share: Share = field(compare=False)
    # Figures of the whole table: `of` gives one value a hand.
    table_shares: tuple[Share, ...] = field(default=(), compare=False)
    options: type[Options] = Options
    yardsticks: Mapping[str, Baseline] = field(default_factory=dict, compare=False)
    # A rule that fills an opened table at random, so that seat 0 is to move with this observation. For search.
    determinize: Callable[[Table, np.ndarray], None] | None = None
    # A rule that undoes the last move on such a table, and gives its action. It gives -1 once it is back at the start
    # of the others' turns, or knows no more. Look-ahead then weighs the hidden cards by the others' moves.
    take_back: Callable[[Table], int] | None = None
    # From a `Hand`, another that a seat cannot tell from it. Without it, `redealt` is refused. Internal, as `Hand` is.
    redeal: Callable[[Any, int, np.random.Generator], Any] | None = field(default=None, compare=False)
    # Gives a seat a measured time in the race that the next move runs. Internal.
    set_time: Callable[[Table, int, float], None] | None = field(default=None, compare=False)
    # A quicker way to exact answers at two seats: the module that has it. Internal.
    public_tree: Callable[[], Any] | None = field(default=None, compare=False)
    # A seat's observations, taken together, tell it all that its events do. Internal.
    observes_history: bool = False
    # If the move that led to a table ran a race, each seat's chance to lose it. Given a seat too, that one loses.
    # This makes the race one chance event, where play draws times. Internal.
    race: Callable[..., np.ndarray | None] | None = field(default=None, compare=False)
    # Names for the game with other options, which seat two by default. Internal.
    variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False)
    # The table as uint8 [height, width, 3], one shape throughout. Without it, "rgb_array" shows the table's words.
    picture: Callable[[Table, Sequence[int]], np.ndarray] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not 1 <= self.num_actions <= MAX_ACTIONS:
            raise BarahaError(f"a game has 1 to {MAX_ACTIONS} actions, not {self.num_actions}")
        if not 2 <= self.min_players <= self.max_players <= MAX_SEATS:
            raise BarahaError(f"a game seats 2 to {MAX_SEATS}, not {self.min_players} to {self.max_players}")

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def default_players(self) -> int:
        return min(max(4, self.min_players), self.max_players)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self
