"""`baraha serve`."""

from typing import Annotated

import typer

from baraha_app.commands.arguments import Bots, MoreBots, count_option, read_bots


def serve(
    more_bots: MoreBots = None,
    port: Annotated[int, typer.Option(metavar="P", min=0, max=65535, help="0 takes any free port.")] = 8123,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 opens the table to your network.")
    ] = "127.0.0.1",
    bots: Bots = None,
    seed: Annotated[int | None, count_option("S", "Deal every match the same cards.")] = None,
) -> None:
    """Play against bots in the browser, review your hands, or watch bots play.

    The page offers the built-in bots, and those named with --bots.
    """
    from baraha_app.web.server import run_server

    run_server(host, port, read_bots(bots, more_bots), seed)
