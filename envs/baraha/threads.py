"""Sharing long jobs among threads. The engine and ONNX Runtime release the GIL, so such threads run side by side."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_threads(
    workers: Sequence[Callable[[Job], Result]], jobs: Iterable[Job], *, max_pending: int | None = None
) -> Generator[Result]:
    """Yield each job's result, in the order of the jobs.

    If a job raises, or the generator is closed, jobs that have not begun are dropped and those running are waited for.

    Args:
        workers: One function for each thread. A function does one job at a time, so it may have state of its own,
            such as its own copy of a bot. For a function without state, pass `[function] * threads`. A single worker
            runs on the calling thread.
        jobs: The argument of each call.
        max_pending: The most jobs that may be begun but not yet yielded, which bounds the memory that results take.
    """
    if len(workers) == 1:
        yield from map(workers[0], jobs)
        return

    idle_workers: SimpleQueue[Callable[[Job], Result]] = SimpleQueue()
    for worker in workers:
        idle_workers.put(worker)

    def run(job: Job) -> Result:
        worker = idle_workers.get()
        try:
            return worker(job)
        finally:
            idle_workers.put(worker)

    pool = ThreadPoolExecutor(len(workers), thread_name_prefix="baraha")
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            if len(pending) == max_pending:
                yield pending.popleft().result()
            pending.append(pool.submit(run, job))
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
