"""`baraha export`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import GameOptions, read_assignments, read_path


def export(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", parser=read_path, help="A run's folder, a checkpoint in it, or a MaskablePPO zip."
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", parser=read_path, help="The bot file to write, such as bot.onnx.")
    ],
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="The game of a MaskablePPO zip.  [default: inferred]")
    ] = None,
    players: Annotated[
        str | None,
        typer.Option(metavar="SIZES", help="The table sizes that a zip was trained for, such as 2-5.  [default: 4]"),
    ] = None,
    option: GameOptions = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE if it exists.")] = False,
) -> None:
    """Make a bot file from a checkpoint, or from your own MaskablePPO model.

    Loading a Stable-Baselines3 zip runs pickle, which can run any code, so export only zips that you trust. A
    checkpoint runs no pickle, but imports any game, algorithm or network of your own that it names.
    """
    from baraha.errors import printable
    from baraha_training import export_policy

    options = read_assignments("--option", option)
    if "overwrite" in options:
        raise typer.BadParameter("overwrite is not an option of a game; give --overwrite.")
    print(printable(str(export_policy(source, out, game, players, overwrite=overwrite, **options))))
