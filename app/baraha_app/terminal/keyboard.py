"""Reading from the terminal: whole lines, and single keys for the race."""

import io
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from baraha.cards import split_typed
from baraha_app.terminal.screen import Screen

LONGEST_LINE = 4096
_CTRL_D = "\x04"
# Waits up to that many seconds for keys, and returns those that were pressed.
KeyReader = Callable[[float], str]


class Keyboard:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self.live = sys.stdin is not None and sys.stdin.isatty()
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=None if self.live else "utf-8", errors="replace")

    def line(self, prompt: str) -> str:
        """What was typed, without control characters. Raises EOFError at the end of input."""
        self._screen.say(f"{prompt}> ", "bold", end="")
        line = sys.stdin.readline(LONGEST_LINE) if sys.stdin else ""
        if not line or (self.live and _CTRL_D in line):  # A Windows console passes Ctrl-D on as a character.
            raise EOFError
        line = "".join(filter(str.isprintable, line.replace("\t", " "))).strip()
        if not self.live:
            self._screen.say(line)
        return line


def words_of(line: str) -> list[str]:
    return split_typed(line.lower())


@contextmanager
def single_keys() -> Iterator[KeyReader]:
    """Read keys as they are pressed. Those typed before, and those left unread, are thrown away."""
    from prompt_toolkit.input import create_input
    from prompt_toolkit.keys import Keys

    terminal = create_input()

    def read(seconds: float) -> str:
        deadline = time.perf_counter() + seconds
        while not (presses := terminal.read_keys()) and not terminal.closed and time.perf_counter() < deadline:
            time.sleep(0.001)
        keys = [press.key for press in presses]
        if Keys.ControlC in keys:
            raise KeyboardInterrupt
        if Keys.ControlD in keys or terminal.closed:
            raise EOFError
        return "".join(press.data for press in presses)

    with terminal.raw_mode():
        read(0)
        yield read
        read(0)


def wait_for_keys(read: KeyReader, until: float) -> Iterator[tuple[str, float]]:
    """Each key pressed before the clock reads `until`, with the time at which it came."""
    while (left := until - time.perf_counter()) > 0:
        keys = read(left)
        now = time.perf_counter()
        yield from ((key, now) for key in keys)
