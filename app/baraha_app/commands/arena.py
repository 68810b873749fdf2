"""`baraha arena`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from baraha_app.commands.arguments import (
    BOT_HELP,
    AsJson,
    GameName,
    GameOptions,
    Players,
    Seed,
    check_bot_sizes,
    count_option,
    read_path,
    read_setup,
)


def arena(
    game: GameName,
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", callback=check_bot_sizes, help=BOT_HELP)],
    players: Players = None,
    hands: Annotated[int, count_option("N", "Hands to play, counting each rotation of a deal.")] = 20_000,
    seed: Seed = 0,
    option: GameOptions = None,
    crossed: Annotated[
        bool, typer.Option("--cross-play", help="Seat each bot at a table of each bot, for --hands hands each.")
    ] = False,
    as_json: AsJson = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", parser=read_path, help="A folder for the finished hands and the result."),
    ] = None,
    workers: Annotated[int, count_option("N", "Processes to share the hands among, for bots written in Python.")] = 1,
    threads: Annotated[int, count_option("N", "Threads in each process. They do not change the result.")] = 1,
    on_illegal: Annotated[
        str, typer.Option(metavar="WHAT", help="When a bot gives no legal action: raise, or forfeit the hand.")
    ] = "raise",
    replays: Annotated[
        Path | None, typer.Option(metavar="DIR", parser=read_path, help="A folder in which to save every hand.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the arena in --out, if there is one.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier arena's files in --out and --replays.")
    ] = False,
    playouts: Annotated[
        int, count_option("N", "Reduce the luck in the first bot's score, with N play-outs of each of its moves.")
    ] = 0,
) -> None:
    """Score bots against each other on fixed deals, with the seats rotated.

    Each bot takes one seat, and the last one named fills the remaining seats.
    """
    import baraha

    score: Any = baraha.cross_play if crossed else baraha.evaluate
    result = score(
        read_setup(game, players, option),
        bots,
        hands=hands,
        seed=seed,
        workers=workers,
        threads=threads,
        on_illegal=on_illegal.lower(),
        replays=replays,
        out=out,
        resume=resume,
        overwrite=overwrite,
        **({"playouts": playouts} if playouts else {}),  # Cross-play refuses them.
    )
    print(json.dumps(result.to_dict(), indent=2) if as_json else result)
