"""`baraha replay`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import AsciiOnly, read_path


def replay(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", parser=read_path, help="A hand saved from `baraha play` or the browser.")
    ],
    at_once: Annotated[bool, typer.Option("--all", help="Print every move without waiting.")] = False,
    ascii_only: AsciiOnly = False,
) -> None:
    """Step through a saved hand with all cards shown.

    Moves where the champion would have played otherwise are marked.
    """
    from baraha.play.replay import read_replay

    saved = read_replay(file)

    from baraha_app.terminal.replay_viewer import show_replay
    from baraha_app.terminal.screen import Screen

    show_replay(saved, Screen(ascii_only), stepping=not at_once)
