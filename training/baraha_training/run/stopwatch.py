"""Timing a run's own learning: not the time that Numba spends compiling, nor the work of runs on other threads."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from numba.core import event


class _Clocks(NamedTuple):
    wall: float
    thread: float  # The CPU time of this thread.
    unclaimed: float  # That of the whole process, less what stopwatches have charged to their own threads.


class Stopwatch(event.Listener):
    """Measures `seconds` and `cpu_seconds`. With `helpers`, the CPU time of torch's other threads counts too."""

    _charged = 0.0  # To the threads of all stopwatches so far.

    def __init__(self, helpers: bool) -> None:
        self.seconds = 0.0
        self.cpu_seconds = 0.0
        self._helpers = helpers
        self._thread = threading.get_ident()
        self._compilers = 0  # One function's compiling sets off that of the functions it calls.
        self._started = self._read_clocks()

    @contextmanager
    def running(self) -> Iterator["Stopwatch"]:
        self._started = self._read_clocks()
        with event.install_listener("numba:compiler_lock", self):
            yield self
        self._pause()

    def on_start(self, _event: Any) -> None:
        """Numba has begun to compile, on some thread."""
        if threading.get_ident() == self._thread:
            self._compilers += 1
            if self._compilers == 1:
                self._pause()

    def on_end(self, _event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._compilers -= 1
            if self._compilers == 0:
                self._started = self._read_clocks()

    def _pause(self) -> None:
        wall, own, unclaimed = (now - then for now, then in zip(self._read_clocks(), self._started, strict=True))
        self.seconds += wall
        self.cpu_seconds += max(own, unclaimed) if self._helpers else own
        Stopwatch._charged += own

    @staticmethod
    def _read_clocks() -> _Clocks:
        return _Clocks(time.perf_counter(), time.thread_time(), time.process_time() - Stopwatch._charged)
