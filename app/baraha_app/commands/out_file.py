"""The check on a bot file that a command is about to write."""

from pathlib import Path


def check_bot_out(out: Path) -> None:
    """Only an earlier bot file may be replaced."""
    from baraha.bots.bot_file import open_bot_file
    from baraha.errors import BarahaError

    if out.is_dir():
        raise BarahaError(f"{out} is a folder; name a file, such as {out / 'bot.onnx'}")
    if out.is_file() and out.stat().st_size:
        try:
            open_bot_file(out)
        except BarahaError:
            raise BarahaError(f"{out} is no bot file, and would be lost; name another file") from None
