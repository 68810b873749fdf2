"""A game with its table size and options checked: all that is needed to lay out tables."""

import dataclasses
import functools
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from baraha.arguments import plain_keys, whole_number
from baraha.cards import parse_cards
from baraha.engine.game import Game
from baraha.engine.kernels import Kernels, kernels_for
from baraha.engine.layout import Layout
from baraha.engine.table import ANY_DEALER
from baraha.errors import WrongTypeError, quoted

MAX_TABLES = 1_048_576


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
        """The name of the game's variant that has these options, if there is one."""
        for name, options in self.game.variants.items():
            if self.game.options(**options).checked(self.game.min_players) == self.options:
                return name
        return None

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

    def read_deck(self, deck: object) -> list[int]:
        """A fixed deck as the numbers of its real cards."""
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
    return f"player_{seat}"
