"""`baraha export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="A run's folder, or a checkpoint in it.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The bot file to write, such as bot.onnx.")],
) -> None:
    """Make a bot file from a checkpoint."""
    from baraha_training.training import export_checkpoint

    export_checkpoint(source.expanduser(), out.expanduser())
    print(out)
