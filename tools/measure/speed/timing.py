"""Timing loads in turn. Each library gets a process of its own, so that one's threads never slow another."""

import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from tools.measure.speed.loops import Load


class Side(NamedTuple):
    """A function of `ours` or `peers`, and the arguments to try it with. The quickest of them stands for the side."""

    label: str
    function: str
    tries: Sequence[dict[str, Any]] = ({},)
    cores: int = 1


def compare(sides: Sequence[Side], rounds: int, seconds: float) -> list[dict[str, Any]]:
    """Each side's median steps a second. The sides take turns, so that a machine's changes of pace touch them alike."""
    processes = [pinned_process(side.cores) for side in sides]
    try:
        entries = [(index, each) for index, side in enumerate(sides) for each in side.tries]
        sizes = [processes[index].submit(_prepare, sides[index].function, each).result() for index, each in entries]
        laps = [
            [processes[index].submit(_lap, each, seconds).result() for index, each in entries] for _ in range(rounds)
        ]
    finally:
        for process in processes:
            process.shutdown(cancel_futures=True)
    results = []
    for index, side in enumerate(sides):
        tried = [
            {"arguments": each, "rate": statistics.median(rates), "rates": rates, "observation_size": size}
            for (owner, each), rates, size in zip(entries, zip(*laps, strict=True), sizes, strict=True)
            if owner == index
        ]
        results.append({"label": side.label, **max(tried, key=lambda each: each["rate"])})
    return results


def pinned_process(cores: int) -> ProcessPoolExecutor:
    """A fresh process that keeps to the last `cores` cores, where the system can pin one."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _pin, (cores,))


def steps_a_second(run: Callable[[], int | tuple[int, float]], seconds: float) -> float:
    """By the wall clock, over at least `seconds`."""
    steps, start = 0, time.perf_counter()
    while True:
        made = run()
        if isinstance(made, tuple):
            return made[0] / made[1]
        steps += made
        if (elapsed := time.perf_counter() - start) >= seconds:
            return steps / elapsed


_loads: dict[str, Load] = {}


def _pin(cores: int) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    os.environ.update(OMP_NUM_THREADS=str(cores), JAX_PLATFORMS="cpu", PYGAME_HIDE_SUPPORT_PROMPT="1")


def _prepare(function: str, arguments: dict[str, Any]) -> int:
    module, name = function.split(".")
    load = _loads[repr(arguments)] = getattr(importlib.import_module(f"{__package__}.{module}"), name)(**arguments)
    (load.warm_up or load.run)()
    return int(load.observation_size)


def _lap(arguments: dict[str, Any], seconds: float) -> float:
    return steps_a_second(_loads[repr(arguments)].run, seconds)
