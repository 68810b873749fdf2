"""A game with its table size and options checked: all that is needed to lay out tables."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from baraha.cards import parse_cards
from baraha.engine.checks import whole_number
from baraha.engine.game import Game
from baraha.engine.table import ANY_DEALER
from baraha.errors import IllegalActionError, WrongTypeError, quoted

MAX_TABLES = 1_048_576


class Setup:
    def __init__(self, game: Game, num_players: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        self.game = game
        players = game.default_players if num_players is None else num_players
        self.players = whole_number(f"num_players for {game.name}", players, game.min_players, game.max_players)
        known = [field.name for field in dataclasses.fields(game.options)]
        for name in options or {}:
            if name not in known:
                offer = f"its options are {', '.join(known)}" if known else "it has no options of its own"
                raise WrongTypeError(f"unknown keyword {quoted(name)} for {game.name}; {offer}")
        self.options = game.options(**(options or {})).checked(self.players)
        self.faces = tuple(self.options.cards())
        self.seats_at_once = self.players if game.simultaneous else 1

    def blank_tables(self, count: int) -> np.ndarray:
        """Tables that are ready to be given keys and dealt."""
        tables = np.zeros(count, self.game.table)
        for name, value in {
            "players": self.players,
            "deck_size": len(self.faces),
            **self.options.table_fields(),
        }.items():
            tables[name] = value
        return tables

    def read_deck(self, deck: object) -> tuple[np.ndarray, tuple[int, ...]]:
        """A fixed deck as a table numbers its cards, and the real card behind each number."""
        cards = parse_cards(deck)
        self.options.check_deck(cards)
        faces = tuple(sorted(cards))
        return np.searchsorted(faces, cards).astype(np.int8), faces

    def read_dealer(self, dealer: object) -> int:
        return ANY_DEALER if dealer is None else whole_number("dealer", dealer, 0, self.players - 1)

    def read_action(self, action: object) -> int:
        return whole_number("an action", action, 0, self.game.num_actions - 1)

    def illegal_action(
        self, who: str, action: int, observation: np.ndarray, mask: np.ndarray, faces: Sequence[int] | None = None
    ) -> IllegalActionError:
        def in_words(action: int) -> str:
            return f"{action} ({self.game.words.action(action, observation, faces or self.faces)})"

        legal = ", ".join(map(in_words, np.flatnonzero(mask).tolist()))
        return IllegalActionError(f"action {in_words(action)} is illegal for {who}; the legal actions are {legal}")

    def __deepcopy__(self, memo: dict[int, Any]) -> "Setup":
        return self


def agent_name(seat: int) -> str:
    return f"player_{seat}"
