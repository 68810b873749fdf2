"""Timing learning, without the time that Numba spends compiling meanwhile."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class Stopwatch(event.Listener):
    def __init__(self) -> None:
        self.seconds = self.cpu_seconds = 0.0
        self._compilers = 0  # One function's compiling sets off that of the functions it calls.

    def on_start(self, _event: Any) -> None:
        self._compilers += 1
        if self._compilers == 1:
            self._mark(+1)

    def on_end(self, _event: Any) -> None:
        self._compilers -= 1
        if self._compilers == 0:
            self._mark(-1)

    @contextmanager
    def running(self) -> Iterator["Stopwatch"]:
        self._mark(-1)
        with event.install_listener("numba:compiler_lock", self):
            yield self
        self._mark(+1)

    def _mark(self, sign: int) -> None:
        """Subtract the clocks to start, and add them to stop."""
        self.seconds += sign * time.perf_counter()
        self.cpu_seconds += sign * time.process_time()
