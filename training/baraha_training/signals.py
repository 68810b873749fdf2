"""Stopping in good order when asked to."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")  # The last is Ctrl-Break, on Windows.


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Collects the signals received. A second one interrupts at once."""
    received: list[int] = []

    def receive(number: int, _frame: object) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    names = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {number: signal.signal(number, receive) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
