"""What a game provides. Everything generic (engine, adapters, bots, arena, training) works from this alone."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from baraha.cards import card_names
from baraha.engine.capabilities import ExactAnswers, ExtensiveForm, Race, Search, WithSlips
from baraha.engine.compiling import is_rule
from baraha.engine.layout import Layout
from baraha.engine.table import MAX_ACTIONS, MAX_SEATS, ActionSet, Table
from baraha.errors import BarahaError, WrongTypeError, quoted


class Rules(NamedTuple):
    """A game's six compiled functions, each marked with `@rule`.

    Attributes:
        deal: `deal(table)` starts a hand with `draw_card`. `table.dealer` is given. It sets `table.turn` and every
            field of the game's own, since a table is not cleared between hands.
        legal: `legal(table, seat)` returns an `action_set`. It is never empty: out of turn and after the end, it holds
            one action.
        play: `play(table, actions)` applies `actions[0]`, or one action for each seat in a simultaneous game. It then
            sets `table.turn`, or `table.over` at the end.
        reward: `reward(table, seat)` returns the seat's reward for a finished hand, as a float.
        observe: `observe(table, seat, out)` writes what the seat knows, and nothing else, into the zeros of `out`.
        reveal: `reveal(table, out)` writes the state, with every card shown, into the zeros of `out`.
    """

    deal: Callable[[Table], None]
    legal: Callable[[Table, int], ActionSet]
    play: Callable[[Table, np.ndarray], None]
    reward: Callable[[Table, int], float]
    observe: Callable[[Table, int, np.ndarray], None]
    reveal: Callable[[Table, np.ndarray], None]


@dataclass(frozen=True)
class Options:
    """A game's options, as a frozen dataclass. Subclass it to add fields with defaults, or to play with other cards."""

    # Those that no seat can tell from its observations or rewards, so that a bot trained with one value suits all.
    cosmetic: ClassVar[tuple[str, ...]] = ()

    def checked(self, players: int) -> "Options":
        """These options, with every value checked and every default filled in, in a form that JSON can store."""
        return self

    def table_fields(self) -> dict[str, Any]:
        """Values to store in each table, for the rules to read."""
        return {}

    def highs(self, players: int) -> dict[str, int]:
        """New upper bounds, by name, for the fields that these options can take above their stated `high`."""
        return {}

    def cards(self) -> Sequence[int]:
        """The cards in play, ascending."""
        return range(52)

    def cards_for_deck(self, deck: Sequence[int]) -> Sequence[int]:
        """The cards that a fixed deck must hold, given what it does hold."""
        return self.cards()

    def check_deck(self, deck: Sequence[int]) -> None:
        """Refuse a fixed deck that does not list each card in play once."""
        held = Counter(deck)
        needed = set(self.cards_for_deck(deck))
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
    """Something that happened in a hand. Events can be hashed.

    Attributes:
        kind: One of the kinds that the game's page lists.
        seat: The seat that it concerns, or None.
        text: The event in words, which is also what `str` gives.
        cards: The numbers of the cards involved.
        number: A number whose meaning depends on the kind, or None.
        private: Whether only `seat` knows of it.
    """

    kind: str
    seat: int | None
    text: str
    cards: tuple[int, ...] = ()
    number: int | None = None
    private: bool = False

    def __str__(self) -> str:
        return self.text


class Words(ABC):
    """A game in words. `faces[i]` is the real card behind a table's card number i."""

    @abstractmethod
    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        """What an action would do for the seat that has this observation. Different moves need different words."""

    @abstractmethod
    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        """What an observation says."""

    @abstractmethod
    def table(self, table: Table, faces: Sequence[int]) -> str:
        """The whole table, with every card shown."""

    @abstractmethod
    def deal_events(self, table: Table, faces: Sequence[int]) -> Iterator[Event]:
        """Yield an `Event` for each thing that happened in the deal."""

    @abstractmethod
    def move_events(self, before: Table, actions: Sequence[int], after: Table, faces: Sequence[int]) -> Iterator[Event]:
        """Yield an `Event` for each thing that happened in one move, given the table before and after it."""

    def rules(self, players: int, options: Any) -> str:
        """The rules in words. They begin a language model's prompt."""
        return f"A card game for {players} players."

    def how_to_answer(self, options: Any) -> str:
        """How to type moves, for a reader who is not shown a list of them. It ends `describe_rules()`."""
        return ""

    def situation(self, observation: np.ndarray, faces: Sequence[int], seat: int) -> str:
        """The observation as a prompt gives it. Override it if `observation` names other seats otherwise than events
        do.
        """
        return self.observation(observation, faces)

    def parse(self, text: str, observation: np.ndarray, faces: Sequence[int]) -> Sequence[int]:
        """The actions that a lower-case phrase can mean, for wordings other than that of `action`.

        Reasoning, wrappers and lead-ins such as "I will" have already been removed. Return every action that the phrase
        could mean: it is accepted only if just one of them is legal. Raise `BarahaError` to refuse it with a reason.
        """
        return ()


@dataclass(frozen=True)
class Baseline:
    """A fixed bot.

    Attributes:
        about: One line that describes it.
        weigh: The rule `weigh(observation, mask, weights)`, which gives a weight to each action that the bot may pick.
        objection: `objection(options)` returns the reason if the bot cannot play with those options, and otherwise
            None.
    """

    about: str
    weigh: Callable[[np.ndarray, np.ndarray, np.ndarray], None]
    objection: Callable[[Any], str | None] | None = None


@dataclass(frozen=True)
class Share:
    """A figure that the arena reports beside the reward, such as the fraction of hands won.

    Attributes:
        key: Its key in results.
        heading: Its heading in tables.
        of: Turns rewards [hands, seats] into values from 0 to 1, of the same shape.
    """

    key: str
    heading: str
    of: Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, kw_only=True)
class Game:
    """One version of a game. Its fields are keywords only, so that more can be added anywhere.

    Attributes:
        name: With `version`, it makes the id, such as `kuhn-v0`.
        version: Changed rules need a new one, since bot files are tied to the id.
        title: The name as people write it.
        min_players: The fewest seats, from 2.
        max_players: The most seats, up to 15.
        num_actions: The number of actions, up to 128.
        simultaneous: Whether all seats act at once.
        table: The record of one table, from `table_dtype`.
        observation: The fields of what a seat knows, int8 [D].
        state: The fields of the full-information view, int8 [S].
        rules: The six compiled rules.
        words: The game as text.
        share: What the arena reports for each bot beside its reward.
        table_shares: More figures for the arena, whose `of` gives one value for each hand.
        options: The class of the game's own keywords.
        yardsticks: Fixed bots by name, beside `random`.
        forfeit_reward: What a seat is paid for an illegal action: the lowest reward that it could get by playing on.
        search: How to guess hidden cards. Without it, `redealt` and the bots that search are refused.
        extensive_form: What OpenSpiel must know in advance. Without it, the game cannot be registered there.
        picture: Draws a table as uint8 [height, width, 3], always in one shape. Without it, pictures show the words.
    """

    name: str
    version: int
    title: str
    min_players: int
    max_players: int
    num_actions: int
    simultaneous: bool
    table: np.dtype
    observation: Layout = field(compare=False)
    state: Layout = field(compare=False)
    rules: Rules
    words: Words = field(compare=False)
    share: Share = field(compare=False)
    table_shares: tuple[Share, ...] = field(default=(), compare=False)
    options: type[Options] = Options
    yardsticks: Mapping[str, Baseline] = field(default_factory=dict, compare=False)
    forfeit_reward: float = -1.0
    search: Search | None = None
    extensive_form: ExtensiveForm | None = field(default=None, compare=False)
    picture: Callable[[Table, Sequence[int]], np.ndarray] | None = field(default=None, compare=False)

    # The rest serve the built-in games, and are not public.
    exact: ExactAnswers | None = field(default=None, compare=False)
    race: Race | None = field(default=None, compare=False)
    # From bool [hands, seats] to the rewards of hands that just those seats lose. The arena pays a forfeit so.
    pay_losers: Callable[[np.ndarray], np.ndarray] | None = field(default=None, compare=False)
    zero_sum: bool = False  # A hand's rewards add up to 0, and its shares to 1.
    with_slips: WithSlips | None = field(default=None, compare=False)
    # Names that stand for the game with these options, at its smallest table.
    variants: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if not 1 <= self.num_actions <= MAX_ACTIONS:
            raise BarahaError(f"a game has 1 to {MAX_ACTIONS} actions, not {self.num_actions}")
        if not 2 <= self.min_players <= self.max_players <= MAX_SEATS:
            raise BarahaError(f"a game seats 2 to {MAX_SEATS}, not {self.min_players} to {self.max_players}")
        if self.search is not None and not isinstance(self.search, Search):
            raise WrongTypeError(f"search must be Search(determinize), not {quoted(self.search)}")
        functions = [*self.rules, *(baseline.weigh for baseline in self.yardsticks.values())]
        for function in functions + ([self.search.determinize] if self.search else []):
            if isinstance(function, FunctionType) and not is_rule(function):
                raise BarahaError(f"the function {function.__name__} of {self.name} must be marked with @rule")
        if "random" in self.yardsticks:
            raise BarahaError("every game has the bot 'random'; give this baseline another name")
        for layout in (self.observation, self.state):
            if sum(part.size for part in layout.fields.values()) != layout.size:
                raise BarahaError(f"two fields of a layout of {self.name} have the same name")

    @property
    def id(self) -> str:
        """The name with the version, such as `1234-v0`."""
        return f"{self.name}-v{self.version}"

    @property
    def default_players(self) -> int:
        return min(max(4, self.min_players), self.max_players)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self
