"""The `baraha` command. Each command imports the library only when it runs, so that `--help` answers at once."""

import atexit
import errno
import gc
import io
import os
import sys
import warnings
from typing import Any, NoReturn

import typer

from baraha_app.commands.arena import arena
from baraha_app.commands.benchmark import benchmark
from baraha_app.commands.bots import bots
from baraha_app.commands.exploit import exploit
from baraha_app.commands.export import export
from baraha_app.commands.play import play
from baraha_app.commands.record import record
from baraha_app.commands.replay import replay
from baraha_app.commands.serve import serve
from baraha_app.commands.solve import solve
from baraha_app.commands.train import train

_EXTRA_OF = {
    **dict.fromkeys(("torch", "onnx", "tensorboard", "stable_baselines3", "sb3_contrib"), "train"),
    **dict.fromkeys(("jinja2", "onnxscript", "tomli"), "train"),
    "pyspiel": "openspiel",
    "ray": "cluster",
}

app = typer.Typer(
    help="Thai 1234 and Filipino 1-2-3 Pass: train bots, compare them and play against them.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (train, export, arena, record, exploit, solve, benchmark, play, serve, replay, bots):
    app.command()(command)


def main(args: list[str] | None = None) -> NoReturn:
    """Run a command. A mistake gets one line and exit status 2."""
    if args is None:
        args = sys.argv[1:]
        atexit.register(gc.freeze)  # The last collection over Numba's objects would take a third of a second.
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows a pipe has a code page, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            sys.exit(app(args or ["--help"], prog_name="baraha", standalone_mode=False) or 0)
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except Exception as error:
        if _reader_has_left(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        if (mistake := _as_mistake(error)) is None:
            raise
        _complain("error", mistake)
        sys.exit(2)


def _reader_has_left(error: Exception) -> bool:
    """Windows reports a closed pipe as an invalid argument."""
    invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (invalid and sys.platform == "win32")


def _as_mistake(error: Exception) -> str | None:
    """What to tell the user, unless the error is a bug of ours."""
    if hasattr(error, "format_message"):  # Typer could not read the command line.
        context = getattr(error, "ctx", None)
        return f"{error.format_message()} See `{context.command_path if context else 'baraha'} --help`."
    if isinstance(error, ModuleNotFoundError) and (extra := _EXTRA_OF.get(str(error.name).partition(".")[0])):
        return f'this needs {error.name}; in the Baraha folder, run: pip install ".[{extra}]"'
    from baraha.errors import BarahaError

    return str(error) if isinstance(error, BarahaError | OSError) else None


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _complain("warning", str(message))


def _complain(kind: str, message: str) -> None:
    from baraha.display import note

    note(f"baraha: {kind}: {' '.join(message.splitlines())}")
