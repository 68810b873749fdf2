"""Ctrl-C just as a worker starts."""

import signal
import sys
from types import SimpleNamespace

import pytest

from baraha_training.benchmark import processes


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot block a signal")
def test_it_is_kept_from_the_worker_and_not_lost(monkeypatch):
    happened = []

    class Worker:
        def __init__(self):
            signal.raise_signal(signal.SIGINT)
            happened.append(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))

        def stop(self):
            happened.append("stopped")

    monkeypatch.setattr(processes, "_Worker", Worker)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            next(processes.run_locally([SimpleNamespace(recipe={})], 1))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert happened == [True, "stopped"]
