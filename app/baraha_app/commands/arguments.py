"""Arguments that several commands take."""

import json
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from baraha.engine.setup import Setup

BOT_HELP = "A name, a bot file or module:attribute."


def read_path(text: str) -> Path:
    """The `parser` of every argument that is a path."""
    from baraha.user_files import user_path

    if not text:  # It would mean the current folder, and is more likely a variable that was not set.
        raise typer.BadParameter("the path is empty.")
    return user_path(text)


def check_bot_sizes(specs: Any) -> Any:
    """The `callback` of every argument that names bots: a file that is too large need not wait for slow imports."""
    from baraha.bots.bot_file import check_size
    from baraha.user_files import user_path

    for spec in [specs] if isinstance(specs, str) else specs or []:
        if (path := user_path(spec)).suffix:
            check_size(path)
    return specs


GameName = Annotated[str, typer.Argument(metavar="GAME", help="1234, 123pass, or module:attribute for your own.")]
Players = Annotated[int | None, typer.Option(metavar="N", help="Seats at the table.  [default: 4]")]
Seed = Annotated[int, typer.Option(metavar="S", help="Decides the deals and the bots' choices.")]
GameOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="A keyword of the game, such as attention=false. Repeatable."),
]
Threads = Annotated[int | None, typer.Option(metavar="N", help="CPU threads.  [default: every core]")]
Device = Annotated[str, typer.Option(metavar="NAME", help="Where the network runs: cpu, cuda, mps.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
AsciiOnly = Annotated[bool, typer.Option("--ascii", help="Write only ASCII, with letters for suits.")]
Bots = Annotated[
    list[str] | None,
    typer.Option(metavar="BOT...", callback=check_bot_sizes, help="Names, bot files or module:attribute."),
]
# An option takes one value, so the second and later names after --bots arrive as arguments.
MoreBots = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="BOT", callback=check_bot_sizes)]


def read_bots(bots: list[str] | None, more: list[str] | None) -> list[str]:
    """All that followed --bots."""
    if more and len(bots or []) != 1:
        raise typer.BadParameter(f"{more[0]!r} is an extra argument; bots follow one --bots.")
    return [*(bots or []), *(more or [])]


def read_assignments(flag: str, pairs: list[str] | None) -> dict[str, Any]:
    """`NAME=VALUE` texts as a dict. A value is read as JSON in any letter case, as a TOML table, or else as text."""
    from baraha.engine.checks import plain_key
    from baraha.errors import BarahaError, quoted

    values = {}
    for pair in pairs or []:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise BarahaError(f"{flag} takes NAME=VALUE, not {quoted(pair)}")
        values[plain_key(name)] = _read_value(text)
    return values


def read_setup(game: str, players: int | None, options: list[str] | None) -> "Setup":
    from baraha.engine.setup import Setup
    from baraha.games import find_game

    return Setup(find_game(game), players, read_assignments("--option", options))


def _read_table(text: str) -> Any:
    return tomllib.loads(f"table = {text}")["table"]


def _read_value(text: str) -> Any:
    for read in (json.loads, lambda text: json.loads(text.lower()), _read_table if text[:1] == "{" else float):
        try:
            return read(text)
        except (ValueError, RecursionError):
            pass
    return text
