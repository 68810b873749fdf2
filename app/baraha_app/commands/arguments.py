"""Arguments that several commands take."""

import json
import tomllib
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from baraha.engine.setup import Setup

GameName = Annotated[str, typer.Argument(metavar="GAME", help="1234, 123pass, or module:attribute for your own.")]
Players = Annotated[int | None, typer.Option(metavar="N", help="Seats at the table.  [default: 4]")]
Seed = Annotated[int, typer.Option(metavar="S", help="Decides the deals and the bots' choices.")]
GameOptions = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="A keyword of the game, such as attention=false. Repeatable."),
]


def read_assignments(flag: str, pairs: list[str] | None) -> dict[str, Any]:
    """`NAME=VALUE` texts as a dict. A value is read as JSON in any letter case, as a TOML table, or else as text."""
    from baraha.errors import BarahaError

    values = {}
    for pair in pairs or []:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise BarahaError(f"{flag} takes NAME=VALUE, not {pair!r}")
        values[name.lower().replace("-", "_")] = _read_value(text)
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
