"""`baraha train`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import (
    Device,
    GameName,
    GameOptions,
    Threads,
    count_option,
    read_assignments,
    read_path,
)


def train(
    game: GameName,
    out: Annotated[
        Path, typer.Option(metavar="DIR", parser=read_path, help="The run's folder. The bot is left in DIR/bot.onnx.")
    ],
    algo: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="ppo, mmd, rnad, nfsp, dmc, league, sb3 or module:attribute.  [default: ppo]"
        ),
    ] = None,
    players: Annotated[
        str | None,
        typer.Option(
            metavar="SIZES",
            help="Table sizes, such as 4, 2-5 or 3,5,8.  [default: 4; 2 on a short deck, 3 in a short round]",
        ),
    ] = None,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="Train for this long.  [default: 1]")] = None,
    steps: Annotated[int | None, count_option("N", "Train on this many decisions instead.")] = None,
    seed: Annotated[int | None, count_option("S", "The seed of every random choice.  [default: 0]")] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", parser=read_path, help="A TOML recipe. Flags override its keys.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A setting of the algorithm, such as entropy=0.1. Repeatable."
        ),
    ] = None,
    option: GameOptions = None,
    threads: Threads = None,
    device: Device = "auto",
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in DIR.")] = False,
) -> None:
    """Train a bot by self-play, and export it as a bot file.

    Ctrl-C saves the run, and --resume continues exactly where it stopped. Under torchrun, the run is shared
    among the processes that it started.
    """
    from baraha_training.parallel.planning import torchrun_launch
    from baraha_training.run.train import Interrupted
    from baraha_training.run.train import train as run

    keys = {"algo": algo, "players": players, "minutes": minutes, "steps": steps, "seed": seed, "threads": threads}
    tables = {"options": read_assignments("--option", option), "settings": read_assignments("--set", setting)}
    status = 0
    try:
        result = run(game, out, **keys, **tables, recipe=recipe, resume=resume, device=device, verbose=True)  # type: ignore[arg-type]
    except Interrupted as stop:
        result, status = stop.run, 128 + stop.signal
    launch = torchrun_launch()
    if launch is None or launch.rank == 0:
        print(result)
    raise typer.Exit(status)
