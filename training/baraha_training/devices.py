"""Where networks run: devices, threads and memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import psutil
import torch

from baraha.errors import BarahaError

J = TypeVar("J")
T = TypeVar("T")


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Round the tiniest numbers to 0 on this thread, for a while.

    The momentum of an idle unit decays into them, and on Intel's processors they make training 2.7 times slower.
    """
    flushing = not (torch.tensor(torch.finfo().tiny) / 2).item()  # Torch has no way to ask.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(flushing)


def _ready_thread() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


class Threads:
    """Shares work among threads that each run torch on one core.

    Small networks gain far more from that than from splitting each of torch's operations.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(1, count - 1), "baraha-train", _ready_thread)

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
