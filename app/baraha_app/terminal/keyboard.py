"""Reading from the terminal: whole lines, and single keys for the race."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from baraha.cards import split_typed
from baraha_app.terminal.screen import Screen

LONGEST_LINE = 4096
_CTRL_C, _CTRL_D, _CTRL_Z = "\x03\x04\x1a"
# Waits up to that many seconds for keys, and returns those that were pressed.
KeyReader = Callable[[float], str]


class Keyboard:
    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self.live = sys.stdin is not None and sys.stdin.isatty()
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="surrogateescape")

    def line(self, prompt: str) -> str:
        """What was typed, without control characters. Raises EOFError at the end of input."""
        self._screen.say(f"{prompt}> ", "bold", end="")
        line = sys.stdin.readline(LONGEST_LINE) if sys.stdin else ""
        if not line or (self.live and _CTRL_D in line):  # A Windows console passes Ctrl-D on as a character.
            raise EOFError
        line = _as_meant(line, sys.stdin.encoding or "utf-8")
        line = "".join(filter(str.isprintable, line.replace("\t", " "))).strip()
        if not self.live:
            self._screen.say(line)
        return line


def _as_meant(line: str, encoding: str) -> str:
    """On Windows a pipe is read in a code page, even when what comes through it is UTF-8."""
    typed = line.encode(encoding, "surrogateescape")
    try:
        return typed.decode("utf-8")
    except UnicodeDecodeError:
        return typed.decode(encoding, "replace")


def words_of(line: str) -> list[str]:
    return split_typed(line.lower())


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def single_keys() -> Iterator[KeyReader]:
        """Read keys as they are pressed. Those typed before, and those left unread, are thrown away."""

        def read(seconds: float) -> str:
            deadline = time.perf_counter() + seconds
            while not msvcrt.kbhit() and time.perf_counter() < deadline:
                time.sleep(0.001)
            keys = ""
            while msvcrt.kbhit():
                keys += msvcrt.getwch()
            if _CTRL_C in keys:
                raise KeyboardInterrupt
            if _CTRL_D in keys or _CTRL_Z in keys:
                raise EOFError
            return keys

        read(0)
        yield read
        read(0)

else:
    import select
    import termios
    import tty

    @contextmanager
    def single_keys() -> Iterator[KeyReader]:
        """Read keys as they are pressed. Those typed before, and those left unread, are thrown away."""
        terminal = sys.stdin.fileno()

        def read(seconds: float) -> str:
            if not select.select([terminal], [], [], max(seconds, 0))[0]:
                return ""
            keys = os.read(terminal, 64).decode(errors="replace")
            if not keys or _CTRL_D in keys:
                raise EOFError
            return keys

        before = termios.tcgetattr(terminal)
        try:
            tty.setcbreak(terminal, termios.TCSAFLUSH)
            yield read
        finally:
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


def wait_for_keys(read: KeyReader, until: float) -> Iterator[tuple[str, float]]:
    """Each key pressed before the clock reads `until`, with the time at which it came."""
    while (left := until - time.perf_counter()) > 0:
        keys = read(left)
        now = time.perf_counter()
        yield from ((key, now) for key in keys)
