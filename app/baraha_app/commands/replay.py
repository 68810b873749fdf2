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
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose moves that page reviews.  [default: the first person]")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Let --html replace a file that exists.")] = False,
) -> None:
    """Step through a saved hand with all cards shown.

    Moves where the champion would have played otherwise are marked.
    """
    if html is None and (overwrite or player is not None):
        raise typer.BadParameter("--overwrite and --player are for the page that --html writes.")
    if html is not None and (at_once or ascii_only):
        raise typer.BadParameter("--all and --ascii are for the terminal, and cannot go with --html.")
    if html is not None:
        _write_page(file, html, player, overwrite)
        return

    from baraha.play.replay import read_replay
    from baraha_app.terminal.replay_viewer import show_replay
    from baraha_app.terminal.screen import Screen

    show_replay(read_replay(file), Screen(ascii_only), stepping=not at_once)


def _write_page(file: Path, page: Path, player: str | None, overwrite: bool) -> None:
    from baraha.errors import BarahaError, printable
    from baraha.files import check_new_files, write_atomically
    from baraha.play.replay import read_replay
    from baraha_app.reviews import review, reviewed_seat
    from baraha_app.web.review_page import review_page

    saved = read_replay(file)
    if page.exists() and page.samefile(file):
        raise BarahaError(f"{page} is the replay itself; give the page another name")
    check_new_files(page, overwrite=overwrite)
    write_atomically(page, review_page(review(saved, reviewed_seat(saved, player))).encode())
    print(printable(f"Wrote {page}"))
