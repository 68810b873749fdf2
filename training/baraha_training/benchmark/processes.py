"""Work in local processes. A process is kept for one piece after another, and replaced if a piece kills it."""

import signal
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from loky import BrokenProcessPool

from baraha.workers import Worker, start_worker
from baraha_training.benchmark.work import Failed, W, perform, pickled


class LocalPool:
    """Up to `size` processes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._idle: list[Worker] = []
        self._busy: dict[Future[Any], tuple[Any, Worker]] = {}

    def run(self, works: Iterable[W]) -> Iterator[tuple[W, Any]]:
        for work in works:
            payload = pickled(work)
            if isinstance(payload, Failed):
                yield work, payload
                continue
            worker = self._free_worker()
            self._busy[worker.submit(perform, payload, work.source.modules)] = work, worker
            if len(self._busy) == self._size:
                yield self._next_to_end()
        while self._busy:
            yield self._next_to_end()

    def close(self) -> None:
        for _, worker in self._busy.values():
            worker.shutdown(kill_workers=True)
        # An idle process exits by itself, so that its libraries clean up. Killed, torch's exporter leaks a semaphore,
        # and Python warns of it. Each takes about a second, so they go together.
        with ThreadPoolExecutor(self._size) as threads:
            list(threads.map(Worker.shutdown, self._idle))

    def _free_worker(self) -> Worker:
        while self._idle:
            worker = self._idle.pop()
            if worker.exit_code() is None:  # The system may have ended it while it waited, for want of memory.
                return worker
            worker.shutdown(kill_workers=True)
        return start_worker()

    def _next_to_end(self) -> tuple[Any, Any]:
        ended = wait(self._busy, return_when=FIRST_COMPLETED).done.pop()
        work, worker = self._busy.pop(ended)
        try:
            outcome = ended.result()
        except BrokenProcessPool as error:
            worker.shutdown(kill_workers=True)
            return work, Failed(f"its process died{_how(worker.exit_code())}", str(error))
        self._idle.append(worker)
        return work, outcome


def _how(exit_code: int | None) -> str:
    if exit_code is None:
        return ""
    return f": {signal.strsignal(-exit_code)} (signal {-exit_code})" if exit_code < 0 else f": exit status {exit_code}"
