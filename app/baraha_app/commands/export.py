"""`baraha export`."""

import zipfile
from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import GameOptions, read_assignments, read_path
from baraha_app.commands.out_file import check_bot_out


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
        str | None, typer.Option("--game", metavar="GAME", help="A zip's game.  [default: the one that it fits]")
    ] = None,
    players: Annotated[
        str | None,
        typer.Option(metavar="SIZES", help="The table sizes that a zip was trained for, such as 2-5.  [default: 4]"),
    ] = None,
    option: GameOptions = None,
) -> None:
    """Make a bot file from a checkpoint, or from your own MaskablePPO model.

    Loading a Stable-Baselines3 zip runs pickle, which can run any code, so export only zips that you trust. A
    checkpoint runs no pickle, but imports the outside game or algorithm that it names, if any.
    """
    from baraha.errors import BarahaError

    check_bot_out(out)
    if _is_sb3_zip(source):
        from baraha_training.sb3.export import export_zip

        export_zip(source, out, game, players, read_assignments("--option", option))
    elif source.suffix.lower() == ".zip" and source.is_file():
        raise BarahaError(f"{source} is cut off, or is no model that Stable-Baselines3 saved")
    elif game or players or option:
        raise BarahaError("--game, --players and --option describe a MaskablePPO zip; a checkpoint records its own")
    else:
        from baraha_training.export_run import export_checkpoint

        export_checkpoint(source, out)
    print(out)


def _is_sb3_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {"data", "policy.pth"} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False
