"""The games by name. Each lives in a folder of its own, and is imported only when asked for."""

import importlib
from collections.abc import Mapping
from typing import Any

from baraha.arguments import overridden
from baraha.engine.game import Game
from baraha.engine.importing import import_object, names_an_object
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, quoted

_FOLDERS = {"1234-v0": "thai_1234", "123pass-v0": "pass_123"}
VARIANTS = {
    **dict.fromkeys(("1234-tiny", "1234-small", "1234-medium", "1234-large"), "1234-v0"),
    **dict.fromkeys(("123pass-small", "123pass-large"), "123pass-v0"),
}
_registered: dict[str, Game] = {}


def game_ids() -> list[str]:
    return [*_FOLDERS, *_registered]


def is_built_in(game: Game) -> bool:
    """Whether it comes with Baraha, so that every process knows it by its id."""
    return game.id in _FOLDERS and find_game(game.id) == game


def add_game(game: Game) -> None:
    """Make a game known by its id. It takes the place of one that has the same id and the same rules."""
    if not isinstance(game, Game):
        raise WrongTypeError(f"expected a Game, not {quoted(game)}")
    key = game.id.lower()
    if key in _FOLDERS or key.removesuffix("-v0") in VARIANTS:
        if game is find_game(key):
            return
        raise BarahaError(f"{game.id!r} is the name of a built-in game; give yours another name or version")
    if key in _registered and _registered[key] != game:
        raise BarahaError(f"another game is already registered as {game.id!r}; change the name or the version")
    _registered[key] = game


def find_game(game: str | Game) -> Game:
    """A game by id, by name (which means version 0), by a variant's name, or as `module:attribute`."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str):
        raise WrongTypeError(f"a game is named by a string such as '1234' or '123pass', not {quoted(game)}")
    name = game.strip().lower()
    for key in (name, f"{name}-v0"):
        if key in _FOLDERS:
            return importlib.import_module(f"{__name__}.{_FOLDERS[key]}").GAME
        if key in _registered:
            return _registered[key]
    if name.removesuffix("-v0") in VARIANTS:
        return find_game(VARIANTS[name.removesuffix("-v0")])
    if names_an_object(game):
        found = import_object(game)
        add_game(found)
        return found
    names = ", ".join([*(key.removesuffix("-v0") for key in game_ids()), *VARIANTS])
    raise BarahaError(f"unknown game {quoted(game)}; choose from {names}, or give module:attribute")


def make_setup(game: str | Game | Setup, players: int | None = None, options: Mapping[str, Any] | None = None) -> Setup:
    """The table that a user's arguments describe. A variant's name stands for its options and fewest seats."""
    if isinstance(game, Setup):
        return game
    found = find_game(game)
    variant = found.variants.get(game.strip().lower().removesuffix("-v0"), {}) if isinstance(game, str) else {}
    if variant and players is None:
        players = found.min_players
    return Setup(found, players, overridden(variant, options or {}))
