"""`baraha record`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import (
    BOT_HELP,
    GameName,
    GameOptions,
    Players,
    Seed,
    check_bot_sizes,
    count_option,
    read_path,
    read_setup,
)


def record(
    game: GameName,
    bots: Annotated[list[str], typer.Argument(metavar="BOT...", callback=check_bot_sizes, help=BOT_HELP)],
    out: Annotated[Path, typer.Option(metavar="FILE", parser=read_path, help="The Parquet file to write.")],
    players: Players = None,
    hands: Annotated[int, count_option("N", "Hands to play, each with a deal of its own.")] = 10_000,
    seed: Seed = 0,
    option: GameOptions = None,
    state: Annotated[bool, typer.Option("--state", help="Add the full state, with every card, to each row.")] = False,
    workers: Annotated[int, count_option("N", "Processes to share the hands among, for bots written in Python.")] = 1,
    threads: Annotated[int, count_option("N", "Threads in each process. They do not change the rows.")] = 1,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write bots' play to a Parquet file, one row for each decision.

    Each bot takes one seat, and the last one named fills the remaining seats.
    """
    import baraha

    setup = read_setup(game, players, option)
    print(
        baraha.record(
            setup, bots, out, hands=hands, seed=seed, state=state, workers=workers, threads=threads, overwrite=overwrite
        )
    )
