"""From a spec to a bot.

A spec is whatever a user may give where a bot is named: a name, a path, `BOT+search`, a mixture or its text, an object
with `act`, a loaded bot, and on a command line `module:attribute`.
"""

import inspect
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from baraha.arguments import read_number, seed_or_random, true_or_false
from baraha.bots import lookahead, search
from baraha.bots.baselines import BaselineBot, baselines_of
from baraha.bots.bot import Bot
from baraha.bots.bot_file import FileBot, file_bot
from baraha.bots.levels import SLIPS, LevelBot
from baraha.bots.lookahead import LookaheadBot
from baraha.bots.mixture import PREFIX, Mixture, MixtureBot
from baraha.bots.search import SearchBot
from baraha.bots.tabular import is_solution, load_solution
from baraha.bots.user_bot import TableSpec, UserBot
from baraha.engine.chance import derive_seed
from baraha.engine.game import Game
from baraha.engine.importing import import_object, names_an_object
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.files import user_path
from baraha_checkpoints import shipped_bots

SEARCH, EXPERT, CHAMPION = "search", "expert", "champion"
_LOOKING_AHEAD = re.compile(rf"(?P<base>.+?)\s*\+\s*(?P<search>{SEARCH}(?::[^/\\]*)?)", re.IGNORECASE | re.DOTALL)


def make_bot(
    spec: Any, setup: Setup, seed: int | None = None, deterministic: bool | None = None, *, imports: bool = False
) -> Bot:
    """A bot for this table. A loaded bot that is given as the spec is never changed.

    Args:
        seed: Decides the choices of direct calls. With None a loaded bot or an object goes on as it is.
        deterministic: With None a loaded bot stays as it is, and any other samples.
        imports: The spec may be `module:attribute`, and so run that module.
    """
    seed = None if seed is None else seed_or_random(seed)
    deterministic = None if deterministic is None else true_or_false("deterministic", deterministic)
    name = None
    if isinstance(spec, str):
        if spec.strip().lower().startswith((PREFIX + "[", PREFIX + "{")):
            spec = Mixture.from_text(spec)
        elif imports and _names_code(spec, setup.game):
            name, spec = spec, _imported(spec)

    if isinstance(spec, Bot):
        return _reloaded(spec, setup, seed, deterministic)
    if isinstance(spec, Mixture):
        members = [make_bot(member, setup, None, deterministic, imports=imports) for member in spec.members]
        return MixtureBot(setup, derive_seed(seed_or_random(seed), "mixture"), members, spec.weights)
    if isinstance(spec, str | os.PathLike):
        return _from_text(spec, setup, seed_or_random(seed), bool(deterministic))
    bot = _from_object(spec, name, setup, bool(deterministic))
    if seed is not None:
        bot.seed(seed)
    return bot


def bot_names(game: Game) -> list[str]:
    """The bots of a game that have names."""
    shipped = shipped_bots(game.id)
    can_search = bool(game.search)
    names = [*baselines_of(game), *([SEARCH] if can_search else []), *shipped]
    if CHAMPION in shipped:
        names += [*SLIPS, *([EXPERT] if can_search else [])]
    return names


def plain_spec(spec: str, game: Game) -> str:
    """A bot's name in one spelling. Any other spec stays as it is."""
    return spec.strip().lower() if _is_named(spec, game) else spec


def bot_file_of(spec: Any, setup: Setup) -> Path | None:
    """The file that a spec names, if it is just a file."""
    if isinstance(spec, str) and _is_named(spec, setup.game):
        return _shipped(setup).get(plain_spec(spec, setup.game))
    is_file = isinstance(spec, str | os.PathLike) and os.path.isfile(user_path(spec))  # noqa: PTH113 (Path's may raise)
    return user_path(spec) if is_file else None


def _reloaded(bot: Bot, setup: Setup, seed: int | None, deterministic: bool | None) -> Bot:
    if bot.game.id != setup.game.id:
        raise BarahaError(f"bot {bot.name!r} plays {bot.game.id}, not {setup.game.id}")
    same_table = (bot.setup.players, bot.setup.options) == (setup.players, setup.options)
    if not same_table or deterministic is not None:
        bot = bot.at(setup, deterministic)
    return bot if seed is None else bot.fork(seed)


def _from_object(found: Any, name: str | None, setup: Setup, deterministic: bool) -> Bot:
    if isinstance(found, TableSpec):
        return UserBot(name or found.name, setup, found, deterministic)
    if isinstance(found, type) or not callable(getattr(found, "act", None)):
        advice = ""
        if isinstance(found, Mapping):
            advice = "; for bots with weights, use baraha.mixture"
        elif inspect.isroutine(found):
            advice = "; for a function from a prompt to a reply, use baraha.text_bot"
        raise WrongTypeError(
            f"a bot is a name, the path of a bot file or an object with act(), not {quoted(found)}{advice}"
        )
    return UserBot(name or type(found).__name__, setup, found, deterministic)


def _from_text(spec: str | os.PathLike[str], setup: Setup, seed: int, deterministic: bool) -> Bot:
    game = setup.game
    if isinstance(spec, str):
        if _is_named(spec, game):
            return _named_bot(plain_spec(spec, game), setup, seed, deterministic)
        if found := _looking_ahead(spec):
            return _with_lookahead(None, found["base"], found["search"].lower(), setup, seed, deterministic)
    path = user_path(spec)
    # Unlike Path's method, this never raises on a text that can be no path.
    if not os.path.exists(path) and not path.suffix and len(path.parts) < 2:  # noqa: PTH110
        typed, names = quoted(os.fspath(spec)), ", ".join(bot_names(game))
        raise BarahaError(f"unknown bot {typed} for {game.name}; choose from {names}, or give a bot file")
    load = load_solution if is_solution(path) else file_bot
    return load(os.fspath(spec), path, setup, seed, deterministic)


def _named_bot(name: str, setup: Setup, seed: int, deterministic: bool) -> Bot:
    shipped = _shipped(setup)
    if name in baselines_of(setup.game):
        return BaselineBot(name, setup, seed, deterministic)
    if name in shipped:
        return file_bot(name, shipped[name], setup, seed, deterministic)
    if name in SLIPS:
        return LevelBot(name, file_bot(name, shipped[CHAMPION], setup, seed, False), seed, deterministic)
    if name == EXPERT:
        return _with_lookahead(EXPERT, CHAMPION, SEARCH, setup, seed, deterministic)
    return SearchBot(name, setup, seed, _budget(name, search.DEFAULT_BUDGET), deterministic)


def _with_lookahead(name: str | None, base_spec: str, how: str, setup: Setup, seed: int, deterministic: bool) -> Bot:
    base = make_bot(base_spec, setup)
    if not isinstance(base, FileBot):
        raise BarahaError(f"only a bot file, such as {CHAMPION}, can look ahead, and {quoted(base_spec)} is none")
    return LookaheadBot(name or f"{base.name}+{how}", base, seed, _budget(how, lookahead.DEFAULT_BUDGET), deterministic)


def _looking_ahead(spec: str) -> re.Match[str] | None:
    """The two halves of `BOT+search`. A file may have such a name too, and then it is the file that is meant."""
    return None if os.path.isfile(spec) else _LOOKING_AHEAD.fullmatch(spec.strip())  # noqa: PTH113 (Path's may raise)


def _budget(name: str, default: int) -> int:
    """The N of `search:N`."""
    _, colon, typed = name.partition(":")
    if not colon:
        return default
    budget = read_number(typed)
    if not isinstance(budget, int):
        raise BarahaError(f"the budget of search must be a number of play-outs, as in search:1000, not {typed!r}")
    return budget


def _is_named(spec: str, game: Game) -> bool:
    name = spec.strip().lower()
    if name.startswith(f"{SEARCH}:") and not _looking_ahead(spec):
        name = SEARCH
    return name in bot_names(game)


def _names_code(spec: str, game: Game) -> bool:
    return names_an_object(spec) and not _is_named(spec, game) and not spec.lower().endswith(".onnx")


def _imported(spec: str) -> Any:
    found = import_object(spec)
    try:
        return found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise BarahaError(f"cannot make a bot from {spec!r}: {type(error).__name__}: {error}") from error


def _shipped(setup: Setup) -> dict[str, Path]:
    """A variant's own networks, and the full game's where it has none."""
    return shipped_bots(setup.game.id) | shipped_bots(f"{setup.variant}-v{setup.game.version}")
