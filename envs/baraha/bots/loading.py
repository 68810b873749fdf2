"""From a spec to a bot, and the list of the bots that have names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from baraha.arguments import read_number, seed_or_random, true_or_false
from baraha.bots import lookahead, mixture
from baraha.bots.baselines import BaselineBot, baselines_of, main_baseline
from baraha.bots.bot import Bot
from baraha.bots.bot_file import FileBot, file_bot, open_bot_file
from baraha.bots.levels import SLIPS, LevelBot
from baraha.bots.lookahead import LookaheadBot
from baraha.bots.search import DEFAULT_BUDGET, SearchBot
from baraha.bots.tabular import is_solution, load_solution
from baraha.bots.user_bot import UserBot, UserBotWithMemory
from baraha.engine.chance import derive_seed
from baraha.engine.game import Game
from baraha.engine.importing import import_object, names_an_object
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.files import user_path
from baraha_checkpoints import shipped_bots

SEARCH, EXPERT, CHAMPION = "search", "expert", "champion"
_LOOKING_AHEAD = re.compile(rf"(.+?)\s*\+\s*({SEARCH}(?::[^/\\]*)?)", re.IGNORECASE | re.DOTALL)


def bot_names(game: Game) -> list[str]:
    shipped, searches = shipped_bots(game.id), bool(game.determinize)
    levels = [*SLIPS, *[EXPERT] * searches] if CHAMPION in shipped else []
    return [*baselines_of(game), *[SEARCH] * searches, *shipped, *levels]


def plain_spec(spec: str, game: Game) -> str:
    """A bot's name in one spelling. Any other spec stays as it is."""
    return spec.strip().lower() if _is_named(spec, game) else spec


def bot_file_of(spec: Any, setup: Setup) -> Path | None:
    """The file that a spec names, if it is just a file."""
    if isinstance(spec, str) and _is_named(spec, setup.game):
        return _shipped(setup).get(plain_spec(spec, setup.game))
    is_file = isinstance(spec, str | os.PathLike) and os.path.isfile(user_path(spec))  # noqa: PTH113 (Path's may raise)
    return user_path(spec) if is_file else None


def files_played_by(bot: Bot) -> list[Path]:
    """Every bot file that a loaded bot plays from."""
    if isinstance(bot, mixture.MixtureBot):
        return [path for member in bot._members for path in files_played_by(member)]
    network = bot._base if isinstance(bot, LookaheadBot) else bot._champion if isinstance(bot, LevelBot) else bot
    return [network._path] if isinstance(network, FileBot) else []


def make_bot(
    spec: Any, setup: Setup, seed: int | None = None, deterministic: bool = False, *, imports: bool = False
) -> Bot:
    """A bot for this table from a name, a path, a mixture, or an object with `act`.

    With `imports`, a spec may also be `module:attribute`, and so runs that module.
    """
    seeded, seed = seed is not None, seed_or_random(seed)
    deterministic = true_or_false("deterministic", deterministic)
    if isinstance(spec, str) and spec.strip().lower().startswith(mixture.PREFIX + "["):
        spec = mixture.Mixture.from_text(spec)
    if isinstance(spec, mixture.Mixture):
        members = [
            make_bot(member, setup, derive_seed(seed, number), deterministic, imports=imports)
            for number, member in enumerate(spec.members)
        ]
        return mixture.MixtureBot(setup, seed, members, spec.weights)
    if isinstance(spec, str) and (found := _split_search(spec, setup.game)):
        if not isinstance(base := make_bot(found[0], setup), FileBot):
            raise BarahaError(f"only a bot file, such as {CHAMPION}, can look ahead, and {quoted(found[0])} is none")
        name = EXPERT if _is_named(spec, setup.game) else f"{base.name}+{found[1]}"
        return LookaheadBot(name, base, seed, _budget(found[1], lookahead.DEFAULT_BUDGET), deterministic)
    if isinstance(spec, str) and _is_named(spec, setup.game):
        return _named_bot(plain_spec(spec, setup.game), setup, seed, deterministic)
    if imports and isinstance(spec, str) and names_an_object(spec) and not spec.lower().endswith(".onnx"):
        bot = _object_bot(spec, _imported(spec), setup)
    elif isinstance(spec, str | os.PathLike):
        load = load_solution if is_solution(path := _bot_path(spec, setup.game)) else file_bot
        return load(os.fspath(spec), path, setup, seed, deterministic)
    else:
        bot = _object_bot(type(spec).__name__, spec, setup)
    if seeded and not isinstance(spec, Bot):
        bot.seed(seed)
    return bot


def _imported(spec: str) -> Any:
    found = import_object(spec)
    try:
        return found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise BarahaError(f"cannot make a bot from {spec!r}: {type(error).__name__}: {error}") from error


def _is_named(spec: str, game: Game) -> bool:
    name = spec.strip().lower()
    return (SEARCH if name.startswith(f"{SEARCH}:") else name) in bot_names(game)


def _split_search(spec: str, game: Game) -> tuple[str, str] | None:
    """The bot and the search of a spec that looks ahead."""
    if plain_spec(spec, game) == EXPERT and _is_named(spec, game):
        return CHAMPION, SEARCH
    found = None if os.path.isfile(spec) else _LOOKING_AHEAD.fullmatch(spec.strip())  # noqa: PTH113 (Path's may raise)
    return (found[1], found[2].lower()) if found else None


def _shipped(setup: Setup) -> dict[str, Path]:
    """A variant's own networks, and the full game's where it has none."""
    return shipped_bots(setup.game.id) | shipped_bots(f"{setup.variant}-v{setup.game.version}")


def _named_bot(name: str, setup: Setup, seed: int, deterministic: bool) -> Bot:
    if name in baselines_of(setup.game):
        return BaselineBot(name, setup, seed, deterministic)
    if name in (shipped := _shipped(setup)):
        return file_bot(name, shipped[name], setup, seed, deterministic)
    if name in SLIPS:
        return LevelBot(name, file_bot(name, shipped[CHAMPION], setup, seed, False), seed, deterministic)
    return SearchBot(name, setup, seed, _budget(name, DEFAULT_BUDGET))


def _budget(name: str, default: int) -> int:
    if not (found := re.search(f"{SEARCH}:(.*)$", name, re.DOTALL)):
        return default
    if not isinstance(budget := read_number(found[1]), int):
        raise BarahaError(f"the budget of search must be a number of play-outs, as in search:1000, not {found[1]!r}")
    return budget


def _bot_path(spec: str | os.PathLike[str], game: Game) -> Path:
    path = user_path(spec)
    # Unlike Path's method, this never raises on a text that can be no path.
    if not os.path.exists(path) and not path.suffix and len(path.parts) < 2:  # noqa: PTH110
        typed, names = quoted(os.fspath(spec)), ", ".join(bot_names(game))
        raise BarahaError(f"unknown bot {typed} for {game.name}; choose from {names}, or give a bot file")
    return path


def _object_bot(name: str, found: Any, setup: Setup) -> Bot:
    if isinstance(found, Bot):
        if found.game.id != setup.game.id:
            raise BarahaError(f"bot {found.name!r} plays {found.game.id}, not {setup.game.id}")
        same_table = (found._setup.players, found._setup.options) == (setup.players, setup.options)
        return found if same_table else found._at(setup)
    if isinstance(found, type) or not callable(getattr(found, "act", None)):
        raise WrongTypeError(f"a bot is a name, the path of a bot file or an object with act(), not {quoted(found)}")
    return (UserBotWithMemory if callable(getattr(found, "reset", None)) else UserBot)(name, setup, found)


class Listing(NamedTuple):
    name: str
    about: str
    made: str


def catalogue(game: Game) -> Iterator[Listing]:
    for name, about in baselines_of(game).items():
        yield Listing(name, about, "A fixed rule")
    if game.determinize:
        yield Listing(
            SEARCH,
            "Tries each action on tables that fit its observation (information-set Monte Carlo search)",
            f"{DEFAULT_BUDGET} play-outs by {main_baseline(game)} for each decision; search:N makes it N",
        )
    for name, path in shipped_bots(game.id).items():
        yield (
            _trained(name, path)
            if name == path.stem
            else Listing(
                name, f"Today's {path.stem}", "The same file, under a name that will not pass to a later champion"
            )
        )
    for name, slips in SLIPS.items() if CHAMPION in bot_names(game) else ():
        yield Listing(name, "A weaker level, for people", f"The champion, with a lesser move {slips:.0%} of the time")
    if EXPERT in bot_names(game):
        about = "The champion, with look-ahead. Any bot file looks ahead as BOT+search, or BOT+search:N"
        yield Listing(EXPERT, about, f"Up to {lookahead.DEFAULT_BUDGET} play-outs for each decision")


def _trained(name: str, path: Path) -> Listing:
    info = open_bot_file(path).info
    made = info.made
    settings = made["settings"]
    opponents = [kind for kind in settings["opponents"] if "@" not in kind]
    stage = ", after earlier stages" if settings.get("start_from") else ""
    recipe = f". Recipe: {recipe_path}" if (recipe_path := path.with_suffix(".toml")).exists() else ""
    return Listing(
        name,
        f"A network for {min(info.players)} to {max(info.players)} players ({path.stat().st_size / 1e3:,.0f} KB)",
        f"{made['algo'].upper()} against {', '.join(opponents)}, on {made['decisions'] / 1e6:,.0f} million "
        f"decisions in {made['cpu_seconds'] / 60:.0f} CPU minutes{stage}{recipe}",
    )
