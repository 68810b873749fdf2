"""Where networks run: devices, threads and memory."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import psutil
import torch

from baraha.errors import BarahaError

J = TypeVar("J")
T = TypeVar("T")


class Threads:
    """Shares work among threads that each run torch on one core.

    Small networks gain far more from that than from splitting each of torch's operations.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(1, count - 1), "baraha-train", torch.set_num_threads, (1,))

    def map(self, function: Callable[[J], T], jobs: Iterable[J]) -> list[T]:
        """The results in order. This thread does the first share of the jobs."""
        jobs = list(jobs)
        own = -(-len(jobs) // self.count)
        futures = [self._pool.submit(function, job) for job in jobs[own:]]
        try:
            return [*map(function, jobs[:own]), *(future.result() for future in futures)]
        except BaseException:
            wait(futures)
            raise


def choose_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU where there is one, and otherwise the CPU."""
    name = name.strip().lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:  # Each of torch's back ends fails in its own way.
        raise BarahaError(f"cannot use device {name!r} ({str(error).splitlines()[0][:100]}); try cpu or auto") from None
    return torch.device(name)


def check_memory(size: int, what: str, advice: str) -> None:
    """Refuse what cannot fit in this machine, before any of it is taken."""
    if size > (total := psutil.virtual_memory().total):
        raise BarahaError(f"{what} would take {size / 1e9:,.0f} GB, and this machine has {total / 1e9:,.0f}; {advice}")
