"""From a spec to a bot."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

from baraha.bots.bot import Bot
from baraha.bots.bot_file import FileBot, open_bot_file
from baraha.bots.search import DEFAULT_BUDGET, SearchBot
from baraha.bots.user_bot import UserBot, UserBotWithMemory
from baraha.bots.yardstick import YardstickBot, yardsticks_of
from baraha.engine.checks import seed_or_random, true_or_false
from baraha.engine.game import Game
from baraha.engine.importing import import_object, names_an_object
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.user_files import user_path
from baraha_checkpoints import shipped_bots

SEARCH = "search"


def bot_names(game: Game) -> list[str]:
    return [*yardsticks_of(game), *([SEARCH] if game.imagine else []), *shipped_bots(game.id)]


def plain_spec(spec: str, game: Game) -> str:
    """A bot's name in one spelling. Any other spec stays as it is."""
    return spec.strip().lower() if _is_named(spec, game) else spec


def bot_file_of(spec: str, game: Game) -> Path | None:
    """The file that a bot plays from, if it has one."""
    if _is_named(spec, game):
        return shipped_bots(game.id).get(plain_spec(spec, game))
    return path if os.path.isfile(path := user_path(spec)) else None  # noqa: PTH113


def make_bot(spec: Any, setup: Setup, seed: int | None = None, deterministic: bool = False) -> Bot:
    """A bot for this table from a name, a path, or an object with `act`."""
    seed, deterministic = seed_or_random(seed), true_or_false("deterministic", deterministic)
    if isinstance(spec, str) and _is_named(spec, setup.game):
        return _named_bot(plain_spec(spec, setup.game), setup, seed, deterministic)
    if isinstance(spec, str | os.PathLike):
        return _file_bot(os.fspath(spec), _bot_path(spec, setup.game), setup, seed, deterministic)
    return _object_bot(type(spec).__name__, spec, setup.game)


def make_typed_bot(spec: str, setup: Setup, seed: int | None = None) -> Bot:
    """`make_bot` for a spec from a command line, which may also be `module:attribute` and so runs that module."""
    if not names_an_object(spec) or spec.lower().endswith(".onnx") or _is_named(spec, setup.game):
        return make_bot(spec, setup, seed)
    found = import_object(spec)
    try:
        found = found() if isinstance(found, type) else found
    except Exception as error:
        raise BarahaError(f"cannot make a bot from {spec!r}: {type(error).__name__}: {error}") from error
    return _object_bot(spec, found, setup.game)


def _is_named(spec: str, game: Game) -> bool:
    name = spec.strip().lower()
    return (SEARCH if name.startswith(f"{SEARCH}:") else name) in bot_names(game)


def _named_bot(name: str, setup: Setup, seed: int, deterministic: bool) -> Bot:
    if name in shipped_bots(setup.game.id):
        return _file_bot(name, shipped_bots(setup.game.id)[name], setup, seed, deterministic)
    if name not in yardsticks_of(setup.game):
        budget = name.partition(":")[2] if name != SEARCH else str(DEFAULT_BUDGET)
        if not re.fullmatch("[0-9]{1,20}", budget):
            raise BarahaError(f"the budget of search must be a number of play-outs, as in search:1000, not {budget!r}")
        return SearchBot(name, setup, seed, int(budget))
    objection = yardsticks_of(setup.game)[name].objection
    if objection and (reason := objection(setup.options)):
        raise BarahaError(f"bot {name!r} cannot play here: {reason}")
    return YardstickBot(name, setup.game, seed, deterministic)


def _bot_path(spec: str | os.PathLike[str], game: Game) -> Path:
    path = user_path(spec)
    # Unlike Path's method, this never raises on a text that can be no path.
    if not os.path.exists(path) and not path.suffix and len(path.parts) < 2:  # noqa: PTH110
        typed, names = quoted(os.fspath(spec)), ", ".join(bot_names(game))
        raise BarahaError(f"unknown bot {typed} for {game.name}; choose from {names}, or give a bot file")
    return path


def _file_bot(name: str, path: Path, setup: Setup, seed: int, deterministic: bool) -> Bot:
    file = open_bot_file(path, setup.game)
    if setup.players not in file.info.players:
        trained = ", ".join(map(str, file.info.players))
        warnings.warn(
            f"bot {name!r} was trained for {trained} players, and here plays at {setup.players}", stacklevel=4
        )
    return FileBot(name, setup.game, seed, deterministic, file)


def _object_bot(name: str, found: Any, game: Game) -> Bot:
    if isinstance(found, Bot):
        if found.game.id != game.id:
            raise BarahaError(f"bot {found.name!r} plays {found.game.id}, not {game.id}")
        return found
    if isinstance(found, type) or not callable(getattr(found, "act", None)):
        raise WrongTypeError(f"a bot is a name, the path of a bot file or an object with act(), not {quoted(found)}")
    return (UserBotWithMemory if callable(getattr(found, "reset", None)) else UserBot)(name, game, found)
