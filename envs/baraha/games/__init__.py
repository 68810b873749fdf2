"""The games by name. Each lives in a folder of its own, and is imported only when asked for."""

import importlib

from baraha.engine.game import Game
from baraha.engine.importing import import_object, names_an_object
from baraha.errors import BarahaError, WrongTypeError

_FOLDERS = {"1234-v0": "thai_1234", "123pass-v0": "pass_123"}
_registered: dict[str, Game] = {}


def game_ids() -> list[str]:
    return [*_FOLDERS, *_registered]


def add_game(game: Game) -> None:
    if not isinstance(game, Game):
        raise WrongTypeError(f"expected a Game, not {game!r}")
    key = game.id.lower()
    if key in game_ids() and find_game(key) != game:
        raise BarahaError(f"another game is already registered as {game.id!r}; change the name or the version")
    if key not in _FOLDERS:
        _registered[key] = game


def find_game(game: str | Game) -> Game:
    """A game by id, by name (which means version 0) or as `module:attribute`."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str):
        raise WrongTypeError(f"a game is named by a string such as '1234' or '123pass', not {game!r}")
    name = game.strip().lower()
    for key in (name, f"{name}-v0"):
        if key in _FOLDERS:
            return importlib.import_module(f"{__name__}.{_FOLDERS[key]}").GAME
        if key in _registered:
            return _registered[key]
    if names_an_object(game):
        found = import_object(game)
        add_game(found)
        return found
    names = ", ".join(key.removesuffix("-v0") for key in game_ids())
    raise BarahaError(f"unknown game {game!r}; choose from {names}, or give module:attribute")
