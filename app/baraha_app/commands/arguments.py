"""Arguments that several commands take."""

import contextlib
import json
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from baraha.engine.setup import Setup

BOT_HELP = "A name such as champion, the path of a bot file, or module:attribute."
_LONGEST_TABLE = 10_000


def read_count(text: str | int) -> int:
    """The `parser` of every argument that is a whole number, which may be typed as `10,000` or `1e6`."""
    if isinstance(text, int):  # a default
        return text
    from baraha.arguments import read_number
    from baraha.errors import quoted

    if not isinstance(number := read_number(text), int):
        raise typer.BadParameter(f"{quoted(text)} is not a whole number of at most 30 digits.")
    return number


def count_option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, parser=read_count, help=help)


def read_path(text: str) -> Path:
    """The `parser` of every argument that is a path."""
    from baraha.files import user_path

    if not text:  # It would mean the current folder, and is more likely a variable that was not set.
        raise typer.BadParameter("the path is empty.")
    return user_path(text)


def check_bot_sizes(specs: Any) -> Any:
    """The `callback` of every argument that names bots: a file that is too large need not wait for slow imports."""
    from baraha.bots.bot_file import check_size
    from baraha.files import user_path

    for spec in [specs] if isinstance(specs, str) else specs or []:
        if (path := user_path(spec)).suffix:
            check_size(path)
    return specs


GameName = Annotated[
    str,
    typer.Argument(
        metavar="GAME",
        help="1234, 123pass, a small game such as 1234-small or 123pass-small, or module:attribute for your own.",
    ),
]
Players = Annotated[
    int | None, count_option("N", "Seats at the table.  [default: 4; 2 on a short deck, 3 in a short round]")
]
Seed = Annotated[int, count_option("S", "The seed of the deals and the bots' choices.")]
GameOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="An option of the game, such as attention=false. Repeatable."),
]
Threads = Annotated[int | None, count_option("N", "CPU cores to use.  [default: as many as help]")]
Device = Annotated[
    str, typer.Option(metavar="NAME", help="Where the network runs: cpu, cuda, mps, or auto for CUDA if there is one.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
AsciiOnly = Annotated[bool, typer.Option("--ascii", help="Write only ASCII, with letters for suits.")]
Bots = Annotated[
    list[str] | None,
    typer.Option(metavar="BOT...", callback=check_bot_sizes, help="The bots: names, bot files or module:attribute."),
]
# An option takes one value, so the second and later names after --bots arrive as arguments.
MoreBots = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="BOT", callback=check_bot_sizes)]


def read_bots(bots: list[str] | None, more: list[str] | None) -> list[str]:
    """All that followed --bots."""
    if more and len(bots or []) != 1:
        raise typer.BadParameter(f"{more[0]!r} is an extra argument; bots follow one --bots.")
    return [*(bots or []), *(more or [])]


def read_assignments(flag: str, pairs: list[str] | None) -> dict[str, Any]:
    """`NAME=VALUE` texts as a dict. A value is JSON, a TOML table, a number as people type it, or else text."""
    from baraha.arguments import overridden
    from baraha.errors import BarahaError, quoted

    values: dict[str, Any] = {}
    for pair in pairs or []:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise BarahaError(f"{flag} takes NAME=VALUE, not {quoted(pair)}")
        values = overridden(values, {name: _read_value(text)})
    return values


def read_setup(game: str, players: int | None, options: list[str] | None) -> "Setup":
    from baraha.games import make_setup

    return make_setup(game, players, read_assignments("--option", options))


def _read_value(text: str) -> Any:
    from baraha.arguments import read_number

    if text.isalpha():  # JSON's words, in any letter case.
        text = text.lower() if text.lower() in ("true", "false", "null") else text
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    with contextlib.suppress(ValueError, RecursionError):
        if text.startswith("{") and len(text) < _LONGEST_TABLE:
            return tomllib.loads(f"table = {text}")["table"]
    return text if (number := read_number(text)) is None else number
