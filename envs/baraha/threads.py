"""Sharing long jobs among threads. The engine and ONNX Runtime release the GIL, so such threads run side by side."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_threads(
    workers: Sequence[Callable[[Job], Result]],
    jobs: Iterable[Job],
    *,
    max_pending: int | None = None,
    on_stop: Callable[[], None] = lambda: None,
) -> Generator[Result]:
    """Yield each job's result, in the order of the jobs.

    If a job raises, or the generator is closed, jobs that have not begun are dropped and those running are waited for.
    The error that is raised is the first to have happened.

    Args:
        workers: One function for each thread. A function does one job at a time, so it may have state of its own,
            such as its own copy of a bot. For a function without state, pass `[function] * threads`. A single worker
            runs on the calling thread.
        jobs: The argument of each call.
        max_pending: The most jobs that may be begun but not yet yielded, which bounds the memory that results take.
        on_stop: Tells the running jobs to end early. It is called as soon as a job raises, or the caller is interrupted
            or closes the generator, and may be called more than once.
    """
    if len(workers) == 1:
        yield from map(workers[0], jobs)
        return

    idle_workers: SimpleQueue[Callable[[Job], Result]] = SimpleQueue()
    for worker in workers:
        idle_workers.put(worker)

    errors: list[BaseException] = []

    def run(job: Job) -> Result:
        if errors:
            raise CancelledError
        worker = idle_workers.get()
        try:
            return worker(job)
        except BaseException as error:
            errors.append(error)
            on_stop()
            raise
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
    except BaseException as error:
        errors.append(error)
        on_stop()
        if error is errors[0] or isinstance(error, GeneratorExit):
            raise
        raise errors[0] from errors[0].__cause__
    finally:
        pool.shutdown(cancel_futures=True)
