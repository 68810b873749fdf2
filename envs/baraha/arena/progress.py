"""Showing how far an arena has come."""

import threading
import time

import numpy as np

from baraha.display import Bar, note

_SECONDS_BETWEEN_LINES = 30


class Progress:
    """Counts finished hands from any thread, and shows them on a bar.

    If there is no terminal for a bar and `writes_lines`, it writes a line now and then, as a log or a notebook needs.
    """

    def __init__(self, bar: Bar, hands: int, writes_lines: bool) -> None:
        self._bar = bar
        self._hands = hands
        self._writes_lines = writes_lines and not bar.is_live
        self._counts = dict.fromkeys(("hands", "calls", "retries", "forfeits"), 0)
        self._last_line = time.monotonic()
        self._lock = threading.Lock()

    def add(self, outcomes: np.ndarray) -> None:
        if not (self._bar.is_live or self._writes_lines):
            return
        with self._lock:
            self._counts["hands"] += outcomes.size
            for name, field in (("calls", "calls"), ("retries", "retries"), ("forfeits", "forfeited")):
                self._counts[name] += int(outcomes[field].sum())
            self._bar(self._text(), completed=self._counts["hands"])
            if self._writes_lines and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
                self._last_line = time.monotonic()
                note(self._text())

    def _text(self) -> str:
        others = [f"{name}: {count:,}" for name, count in self._counts.items() if count and name != "hands"]
        return ", ".join([f"{self._counts['hands']:,} of {self._hands:,} hands", *others])
