"""What `baraha bots` says of each bot that has a name."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from baraha.bots import lookahead, search
from baraha.bots.baselines import baselines_of, main_baseline
from baraha.bots.bot_file import open_bot_file
from baraha.bots.levels import SLIPS
from baraha.bots.loading import CHAMPION, EXPERT, SEARCH, bot_names
from baraha.engine.game import Game
from baraha_checkpoints import shipped_bots


class Listing(NamedTuple):
    name: str
    about: str
    made: str


def catalogue(game: Game) -> Iterator[Listing]:
    names = bot_names(game)
    for name, about in baselines_of(game).items():
        yield Listing(name, about, "A fixed rule")
    if SEARCH in names:
        about = "Tries each action on tables that fit its observation (information-set Monte Carlo search)"
        made = f"{search.DEFAULT_BUDGET} play-outs by {main_baseline(game)} for each decision; search:N makes it N"
        yield Listing(SEARCH, about, made)
    for name, path in shipped_bots(game.id).items():
        if name == path.stem:
            yield _trained(name, path)
        else:
            made = "The same file, under a name that will not pass to a later champion"
            yield Listing(name, f"Today's {path.stem}", made)
    if CHAMPION in names:
        for name, slips in SLIPS.items():
            made = f"The champion, with a novice's move {slips:.0%} of the time"
            yield Listing(name, "A weaker level, for people", made)
    if EXPERT in names:
        about = "The champion, with look-ahead. Any bot file looks ahead as BOT+search, or BOT+search:N"
        yield Listing(EXPERT, about, f"Up to {lookahead.DEFAULT_BUDGET} play-outs for each decision")


def _trained(name: str, path: Path) -> Listing:
    info = open_bot_file(path).info
    about = f"A network for {min(info.players)} to {max(info.players)} players ({path.stat().st_size / 1e3:,.0f} KB)"

    settings = info.made["settings"]
    kinds = settings["opponents"] | settings.get("first_opponents", {})
    opponents = ", ".join(kind for kind in kinds if "@" not in kind)
    made = (
        f"Trained by {info.made['algo']} against {opponents}, "
        f"on {info.made['decisions'] / 1e6:,.0f} million decisions in {info.made['cpu_seconds'] / 60:.0f} CPU minutes"
    )
    if settings.get("start_from"):
        made += ", after earlier stages"
    if path.with_suffix(".toml").exists():
        made += f". Recipe: {path.with_suffix('.toml')}"
    return Listing(name, about, made)
