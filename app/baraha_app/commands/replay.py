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
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", parser=read_path, help="Write the hand's review as a web page instead."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Let --html replace a file that exists.")] = False,
) -> None:
    """Step through a saved hand with all cards shown.

    Moves where the champion would have played otherwise are marked.
    """
    from baraha.errors import printable
    from baraha.play.replay import read_replay

    saved = read_replay(file)
    if html:
        from baraha.files import check_new_files, write_atomically
        from baraha_app.reviews import review
        from baraha_app.web.review_page import review_page

        check_new_files(html, overwrite=overwrite)
        write_atomically(html, review_page(review(saved)).encode())
        print(printable(f"Wrote {html}"))
        return

    from baraha_app.terminal.replay_viewer import show_replay
    from baraha_app.terminal.screen import Screen

    show_replay(saved, Screen(ascii_only), stepping=not at_once)
