"""Threads that all reach a game's kernels for the first time, as those of an arena do."""

import sys
from concurrent.futures import ThreadPoolExecutor

from baraha.engine import kernels
from baraha.games import find_game


def test_each_thread_gets_the_kernel_that_a_lone_one_would(game, monkeypatch):
    def unused_kernels():
        monkeypatch.setattr(kernels, "_kernels_by_digest", {})
        return kernels.kernels_for(find_game(game))

    def digest(of_game):
        return of_game.play_compiled.py_func.__qualname__  # This covers all that the kernel reads. Nothing is compiled.

    alone, interval = digest(unused_kernels()), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            found = {name for _ in range(10) for name in pool.map(digest, [unused_kernels()] * 8)}
    finally:
        sys.setswitchinterval(interval)
    assert found == {alone}
