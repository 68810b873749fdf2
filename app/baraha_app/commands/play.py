"""`baraha play`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import (
    AsciiOnly,
    Bots,
    GameOptions,
    MoreBots,
    Players,
    read_assignments,
    read_bots,
    read_path,
)


def play(
    game: Annotated[str, typer.Argument(metavar="GAME", help="1234 or 123pass.")],
    more_bots: MoreBots = None,
    players: Players = None,
    bots: Bots = None,
    speed: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The race in 123pass: relaxed, steady, sharp or untimed.  [default: steady]"),
    ] = None,
    pace: Annotated[float, typer.Option(metavar="SECONDS", help="The pause before each bot's move.")] = 0.9,
    hands: Annotated[int | None, typer.Option(metavar="N", min=1, help="Stop after this many hands.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", parser=read_path, help="Save every hand there as a replay.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="Decides the deals and the bots' choices.")] = None,
    option: GameOptions = None,
    ascii_only: AsciiOnly = False,
) -> None:
    """Play against bots in the terminal.

    The last bot named fills the seats left over. Without --bots you play the champion.
    """
    from baraha.engine.checks import real_number
    from baraha.games import find_game
    from baraha_app.hosts import host_for
    from baraha_app.hosts.host import Request
    from baraha_app.terminal.keyboard import Keyboard
    from baraha_app.terminal.screen import Screen
    from baraha_app.terminal.tables import TABLES

    found = find_game(game)
    specs = read_bots(bots, more_bots)
    if players is None and len(specs) >= found.default_players:
        players = min(len(specs) + 1, found.max_players)
    pace = real_number("--pace", pace, 0, 60)
    screen = Screen(ascii_only)
    keyboard = Keyboard(screen)
    options = read_assignments("--option", option)
    request = Request(players, specs, speed and speed.lower(), options, seed, can_time=keyboard.live)
    host = host_for(found)(request)
    if save:
        save.mkdir(parents=True, exist_ok=True)
    TABLES[found.id](host, screen, keyboard, pace, save).play(hands)
