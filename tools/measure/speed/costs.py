"""Baraha alone: how speed and memory follow the number of tables, and how long it takes to start."""

import os
import statistics
import subprocess
import sys
import time
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from tools.measure.speed.comparisons import GAMES
from tools.measure.speed.timing import pinned_process, steps_a_second

TABLE_COUNTS = [4**power for power in range(11)]
_FIRST_STEP = {
    "batch": "t = baraha.batch('{}'); t.reset(); t.step(t.sample())",
    "env": "e = baraha.env('{}'); e.reset(); e.step(e.last()[0]['action_mask'].argmax())",
}


def scaling() -> dict[str, Any]:
    results = {}
    for game in GAMES:
        with pinned_process(1) as process:
            results[game] = process.submit(_scale, game).result()
    return results


def start_up() -> dict[str, Any]:
    """Seconds from starting Python until it has made one step and exited."""
    results: dict[str, Any] = {"help": _median_seconds("-m", "baraha_app", "--help"), "first_step": []}
    for game in GAMES:
        for interface, script in _FIRST_STEP.items():
            command = ("-c", f"import baraha; {script.format(game)}")
            with TemporaryDirectory() as cache:
                cold = _seconds(*command, NUMBA_CACHE_DIR=cache)
                warm = _median_seconds(*command, NUMBA_CACHE_DIR=cache)
            results["first_step"].append({"game": game, "interface": interface, "cold": cold, "warm": warm})
    return results


def _scale(game: str) -> dict[str, Any]:
    from tools.measure.speed.ours import batch

    from baraha.games import find_game

    batch(game, 1)  # The compiled code is no part of any batch's memory.
    before, points = psutil.Process().memory_info().rss, []
    for tables in TABLE_COUNTS:
        run = batch(game, tables).run
        rate = statistics.median(steps_a_second(run, 0.05) for _ in range(3))
        points.append({"tables": tables, "rate": rate, "bytes": psutil.Process().memory_info().rss - before})
        del run
    return {"table_bytes": find_game(game).table.itemsize, "process_bytes": before, "points": points}


def _seconds(*arguments: str, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - start


def _median_seconds(*arguments: str, **variables: str) -> float:
    return statistics.median(_seconds(*arguments, **variables) for _ in range(3))
