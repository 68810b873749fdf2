"""A game with its table size and options checked: all that is needed to lay out tables."""

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from baraha.arguments import plain_keys, whole_number
from baraha.cards import parse_cards
from baraha.engine.game import Game
from baraha.engine.kernels import Kernels, kernels_for
from baraha.engine.layout import Layout
from baraha.engine.table import ANY_DEALER
from baraha.errors import BarahaError, WrongTypeError, quoted

MAX_TABLES = 1_048_576
# Keys that would be meant for Baraha in the options of `reset`, where they can do nothing, and what to use instead.
_MISPLACED_KEYS = {
    "decks": "the key is 'deck'",
    "dealers": "the key is 'dealer'",
    "seed": "give it as reset(seed=...)",
    **dict.fromkeys(
        ("num_players", "players", "seat", "opponents", "on_illegal", "render_mode"),
        "give it when the environment is made",
    ),
}


class FixedDeal(NamedTuple):
    """What a user has fixed of a deal."""

    dealer: int = ANY_DEALER
    deck: Sequence[int] | None = None  # the real cards, in the order in which they are dealt and drawn


class Setup:
    """A game at one table size, with one set of options.

    Attributes:
        players: The number of seats.
        options: The game's `Options`, checked and with every default filled in.
        faces: The real card behind each of a table's card numbers.
        seats_at_once: K, the seats that act in one move: one in a game of turns, otherwise all.
    """

    def __init__(self, game: Game, num_players: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self.game = game
        players = game.default_players if num_players is None else num_players
        self.players = whole_number(f"num_players for {game.name}", players, game.min_players, game.max_players)
        known = [field.name for field in dataclasses.fields(game.options)]
        options = plain_keys(options or {}, known)
        for name in options:
            if name not in known:
                offer = f"its options are {', '.join(known)}" if known else "it has no options of its own"
                raise WrongTypeError(f"unknown keyword {quoted(name)} for {game.name}; {offer}")
        self.options = game.options(**options).checked(self.players)
        self.faces = tuple(self.options.cards())
        if list(self.faces) != sorted(set(self.faces) & set(range(52))):
            raise BarahaError(f"cards() of {game.name} must give different numbers from 0 to 51, in ascending order")
        self.seats_at_once = self.players if game.simultaneous else 1

    @functools.cached_property
    def kernels(self) -> Kernels:
        return kernels_for(self.game)

    @property
    def stored_options(self) -> dict[str, Any]:
        """The options as files and results hold them."""
        return json.loads(json.dumps(dataclasses.asdict(self.options)))

    @property
    def variant(self) -> str | None:
        """The name of the game's variant that has these options, at any table size, if there is one."""
        compared = [name for name in vars(self.options) if name not in self.options.cosmetic]
        for variant, options in self.game.variants.items():
            named = self.game.options(**options).checked(self.game.min_players)
            if all(getattr(named, name) == getattr(self.options, name) for name in compared):
                return variant
        return None

    @property
    def variant_options(self) -> dict[str, Any]:
        """The stored options that its variant's name stands for. Unlike the rest, they suit any table size."""
        return {name: self.stored_options[name] for name in self.game.variants.get(self.variant or "", ())}

    @property
    def title(self) -> str:
        return self.variant or self.game.title

    def high(self, layout: Layout) -> np.ndarray:
        """The bound of each value of the game's observation or state at this table."""
        high = layout.high.copy()
        for name, value in self.options.highs(self.players).items():
            high[layout.positions[name]] = max(value, layout.fields[name].high)
        return high

    def lay_out(self, tables: np.ndarray) -> None:
        """Make blank records ready to be given keys and dealt."""
        fields = {"players": self.players, "deck_size": len(self.faces), **self.options.table_fields()}
        for name, value in fields.items():
            tables[name] = value

    def read_deal(self, options: object) -> FixedDeal:
        """The `options` of an environment's `reset`. Keys that mean nothing to Baraha belong to wrappers."""
        if options is None:
            return FixedDeal()
        if not isinstance(options, Mapping):
            raise WrongTypeError(
                f"options must be a dict such as {{'deck': [...], 'dealer': 0}}, not {quoted(options)}"
            )
        given = plain_keys(options)
        game_options = {field.name.lower() for field in dataclasses.fields(self.options)} - {"deck", "dealer"}
        for key in given:
            if key in _MISPLACED_KEYS or key in game_options:
                advice = _MISPLACED_KEYS.get(key, "give it when the environment is made")
                raise BarahaError(f"the options of reset() cannot set {key}; {advice}")
        deck = given.get("deck")
        return FixedDeal(self.read_dealer(given.get("dealer")), None if deck is None else self.read_deck(deck))

    def read_deck(self, deck: object) -> list[int]:
        """A fixed deck as the numbers of its real cards."""
        if isinstance(deck, set | frozenset):
            raise WrongTypeError("a deck must be a list, since a set has no order")
        cards = parse_cards(deck)
        self.options.check_deck(cards)
        return cards

    def read_dealer(self, dealer: object) -> int:
        return ANY_DEALER if dealer is None else whole_number("dealer", dealer, 0, self.players - 1)

    def read_action(self, action: object) -> int:
        return whole_number("an action", action, 0, self.game.num_actions - 1)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Setup":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kernels"}  # Machine code cannot travel.


def agent_name(seat: int) -> str:
    """A seat's name in PettingZoo, such as `player_0`."""
    return f"player_{seat}"
