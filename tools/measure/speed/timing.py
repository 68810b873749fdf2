"""Timing loads in turn. Each side gets a process of its own, so that one library's threads never slow another."""

import contextlib
import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tools.measure.speed.loops import Load


class Side(NamedTuple):
    """One side of a comparison.

    Attributes:
        function: `module.name` of a function in this folder that returns a `Load`. Only the side's process imports it.
        tries: The arguments to try it with. The quickest of them stands for the side.
    """

    label: str
    function: str
    tries: Sequence[dict[str, Any]] = ({},)
    cores: int = 1


@dataclass
class _Try:
    """A side's function with one set of arguments, ready in the side's process."""

    process: ProcessPoolExecutor
    arguments: dict[str, Any]
    observation_size: int
    rates: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)


def compare(sides: Sequence[Side], rounds: int, seconds: float) -> list[dict[str, Any]]:
    """Each side's median steps a second. The sides take turns, so that a machine's changes of pace touch them alike."""
    with contextlib.ExitStack() as stack:
        tries_by_side = [_prepare_tries(side, stack.enter_context(pinned_process(side.cores))) for side in sides]
        for _ in range(rounds):
            for tries in tries_by_side:
                for tried in tries:
                    tried.rates.append(tried.process.submit(_lap, tried.arguments, seconds).result())
    quickest = [max(tries, key=lambda tried: tried.rate) for tries in tries_by_side]
    return [
        {
            "label": side.label,
            "arguments": best.arguments,
            "rate": best.rate,
            "rates": best.rates,
            "observation_size": best.observation_size,
        }
        for side, best in zip(sides, quickest, strict=True)
    ]


def pinned_process(cores: int) -> ProcessPoolExecutor:
    """A fresh process that keeps, with its children, to the last `cores` cores, where the system can pin one."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _pin, (cores,))


def steps_a_second(run: Callable[[], int | tuple[int, float]], seconds: float) -> float:
    """By the wall clock, over at least `seconds`. Work that keeps its own time is run once."""
    steps, start = 0, time.perf_counter()
    while True:
        made = run()
        if isinstance(made, tuple):
            steps, own_seconds = made
            return steps / own_seconds
        steps += made
        if (elapsed := time.perf_counter() - start) >= seconds:
            return steps / elapsed


def _prepare_tries(side: Side, process: ProcessPoolExecutor) -> list[_Try]:
    return [
        _Try(process, arguments, process.submit(_prepare, side.function, arguments).result())
        for arguments in side.tries
    ]


# The rest runs in a side's own process.

_loads: dict[str, Load] = {}  # by their arguments


def _pin(cores: int) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    os.environ.update(OMP_NUM_THREADS=str(cores), JAX_PLATFORMS="cpu", PYGAME_HIDE_SUPPORT_PROMPT="1")


def _prepare(function: str, arguments: dict[str, Any]) -> int:
    """Make a load and warm it up. Returns the size of its observations."""
    module, name = function.split(".")
    make_load = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    load = _loads[repr(arguments)] = make_load(**arguments)
    (load.warm_up or load.run)()
    return int(load.observation_size)


def _lap(arguments: dict[str, Any], seconds: float) -> float:
    return steps_a_second(_loads[repr(arguments)].run, seconds)
