"""What copying and redealing a batch's tables cost, in steps of the same tables."""

import statistics
from collections.abc import Iterator
from typing import Any

import numpy as np
from tools.measure.speed.comparisons import GAMES
from tools.measure.speed.loops import PLAYERS
from tools.measure.speed.timing import pinned_process, steps_a_second

TABLE_COUNTS = (1024, 4096)
MOST_STEPS = {"take": 2, "redealt": 20}
_LAPS = 7
_SECONDS_A_LAP = 0.04


def branching() -> dict[str, Any]:
    """By game and number of tables, the nanoseconds that one table takes to `step`, to `take` and to be `redealt`."""
    with pinned_process(1) as process:
        return {
            game: {str(count): process.submit(_measure, game, count).result() for count in TABLE_COUNTS}
            for game in GAMES
        }


def too_costly(results: dict[str, Any]) -> Iterator[str]:
    """A line for each cost that is above its guard."""
    for game, by_count in results.items():
        for count, times in by_count.items():
            for name, most in MOST_STEPS.items():
                if (steps := times[name] / times["step"]) > most:
                    yield f"{name} of {count} tables of {game} costs {steps:.1f} steps, not {most}"


def _measure(game: str, count: int) -> dict[str, float]:
    import baraha

    tables = baraha.batch(game, count, PLAYERS, seed=0, copy=False)
    seat = 0 if tables.reset().seat.shape[1] > 1 else None
    for _ in range(100):  # until the tables are at all stages of their hands
        tables.step(tables.sample())
    rows = np.random.default_rng(0).integers(count, size=count)
    calls = {
        "step": lambda: tables.step(tables.sample()).done.size,
        "take": lambda: tables.take(rows).num_tables,
        "redealt": lambda: tables.redealt(0, seat=seat).num_tables,
    }
    for call in calls.values():  # to compile
        call()
    laps = [{name: steps_a_second(call, _SECONDS_A_LAP) for name, call in calls.items()} for _ in range(_LAPS)]
    return {name: 1e9 / statistics.median(lap[name] for lap in laps) for name in calls}
