"""`baraha serve`."""

from pathlib import Path
from typing import Annotated

import typer

from baraha_app.commands.arguments import Bots, MoreBots, count_option, read_bots, read_path


def serve(
    more_bots: MoreBots = None,
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="The port. 0 takes any free one.")] = 8123,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets in friends on your network.")
    ] = "127.0.0.1",
    bots: Bots = None,
    seed: Annotated[int | None, count_option("S", "Deal every match the same cards.")] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", parser=read_path, help="Where matches are kept.  [default: your data folder]"),
    ] = None,
) -> None:
    """Play with friends or against bots in the browser, review your hands, or watch bots play.

    The page offers the built-in bots, and those named with --bots.
    """
    from baraha_app.web.server import run_server

    run_server(host, port, read_bots(bots, more_bots), seed, data)
