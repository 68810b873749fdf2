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
    count_option,
    read_assignments,
    read_bots,
    read_path,
)


def play(
    game: Annotated[str, typer.Argument(metavar="GAME", help="1234, 123pass, or a short deck such as 1234-small.")],
    more_bots: MoreBots = None,
    players: Players = None,
    bots: Bots = None,
    speed: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Bots' reactions in 123pass: relaxed, steady, sharp or untimed.  [default: steady]"
        ),
    ] = None,
    pace: Annotated[float, typer.Option(metavar="SECONDS", help="The pause before each bot's move.")] = 0.9,
    hands: Annotated[int | None, count_option("N", "Stop after this many hands.")] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="DIR", parser=read_path, help="A folder in which to save every hand as a replay."),
    ] = None,
    seed: Annotated[int | None, count_option("S", "The seed of the deals and the bots' choices.")] = None,
    option: GameOptions = None,
    ascii_only: AsciiOnly = False,
) -> None:
    """Play against bots in the terminal.

    The last bot named fills the remaining seats. Without --bots you play the champion.
    """
    from baraha.arguments import plain_keys, real_number, seed_or_random, whole_number
    from baraha.files import check_folder
    from baraha.games import make_setup
    from baraha_app.games import playable_for
    from baraha_app.hosts.host import Settings
    from baraha_app.hosts.solo import SoloMatch
    from baraha_app.terminal.keyboard import Keyboard
    from baraha_app.terminal.screen import Screen

    named = make_setup(game)
    playable = playable_for(named.game)
    specs = read_bots(bots, more_bots)
    if players is None:
        players = min(max(named.players, len(specs) + 1), named.game.max_players)
    pace = real_number("--pace", pace, 0, 60)
    if hands is not None:
        whole_number("--hands", hands, 1, 10**9)
    if save:
        check_folder(save)
    screen = Screen(ascii_only)
    keyboard = Keyboard(screen)
    settings = Settings(
        players=players,
        seed=seed_or_random(seed),
        speed=None if speed is None else speed.strip().lower(),
        options={**named.variant_options, **plain_keys(read_assignments("--option", option))},
        can_time=keyboard.live,
    )
    match = SoloMatch(playable.host, settings, specs)
    if save:
        save.mkdir(parents=True, exist_ok=True)
    playable.terminal(match, screen, keyboard, pace, save).play(hands)
