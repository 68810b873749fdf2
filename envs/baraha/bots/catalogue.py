"""The bots that have names: what each is, and how it was made."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from baraha.bots.bot_file import open_bot_file
from baraha.bots.loading import SEARCH
from baraha.bots.search import DEFAULT_BUDGET
from baraha.bots.yardstick import first_yardstick, yardsticks_of
from baraha.engine.game import Game
from baraha_checkpoints import shipped_bots


class Listing(NamedTuple):
    name: str
    about: str
    made: str


def catalogue(game: Game) -> Iterator[Listing]:
    for name, yardstick in yardsticks_of(game).items():
        yield Listing(name, yardstick.about, "A fixed rule")
    if game.imagine:
        yield Listing(
            SEARCH,
            "Tries each action on tables that fit its observation (information-set Monte Carlo search)",
            f"{DEFAULT_BUDGET} play-outs by {first_yardstick(game)} for each decision; search:N makes it N",
        )
    for name, path in shipped_bots(game.id).items():
        yield _trained(name, path)


def _trained(name: str, path: Path) -> Listing:
    info = open_bot_file(path).info
    made = info.made
    settings = made["settings"]
    opponents = [kind for kind in settings["opponents"] if "@" not in kind]
    stage = ", after earlier stages" if settings.get("start_from") else ""
    return Listing(
        name,
        f"A network for {min(info.players)} to {max(info.players)} players ({path.stat().st_size / 1e3:,.0f} KB)",
        f"{made['algo'].upper()} against {', '.join(opponents)}, on {made['decisions'] / 1e6:,.0f} million "
        f"decisions in {made['cpu_seconds'] / 60:.0f} CPU minutes{stage}. Recipe: {path.with_suffix('.toml')}",
    )
