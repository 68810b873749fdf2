"""Sharing an arena's jobs among threads and processes, and stopping them all at the first error."""

import contextlib
import functools
import itertools
import pickle
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from baraha.arena.duplicate import bots_for_threads
from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.threads import map_on_threads

Job = TypeVar("Job")
Result = TypeVar("Result")
# From a thread's own bots, a job, and the event that says to stop.
Work = Callable[[Sequence[Bot], Job, threading.Event], Result]
_MAX_PENDING = 4096  # jobs. A slow hand holds the others up only once they are this far ahead of it.


@dataclass(frozen=True)
class Entrants:
    """The bots as they were named and as they were loaded. Another process loads its own from the specs."""

    setup: Setup
    specs: Sequence[Any]
    bots: Sequence[Bot]


def share_out(
    work: Work[Job, Result],
    entrants: Entrants,
    jobs: Iterable[Job],
    workers: int,
    threads: int,
    on_result: Callable[[Result], None] = lambda result: None,
    max_pending: int = _MAX_PENDING,
) -> Generator[Result]:
    """Yield each job's result in order, from `workers` processes of `threads` threads, this process included.

    `on_result` is called as soon as a job is done, on any thread. When a job raises, or the caller is interrupted,
    every other job is told to stop before its next call to a user's code. At most `max_pending` results wait for the
    caller, or with several processes that many groups of `threads` results.
    """
    jobs = iter(jobs)
    first_jobs = list(itertools.islice(jobs, workers * threads))  # No thread or process is started without work.
    if not first_jobs:
        return
    jobs = itertools.chain(first_jobs, jobs)
    threads = min(threads, len(first_jobs))
    other_processes = -(-len(first_jobs) // threads) - 1
    stop = threading.Event()

    def work_here(bots: Sequence[Bot], job: Job) -> Result:
        result = work(bots, job, stop)
        on_result(result)
        return result

    own_threads = [functools.partial(work_here, bots) for bots in bots_for_threads(entrants.bots, threads)]
    if not other_processes:
        yield from map_on_threads(own_threads, jobs, max_pending=max_pending, on_stop=stop.set)
        return

    # A process takes one task at a time, so a task is a group of jobs: one for each of its threads.
    with _worker_processes(other_processes, work, entrants, threads) as (processes, end_processes):
        ending = threading.Lock()

        def stop_all() -> None:
            stop.set()
            with ending:
                end_processes()

        def group_here(group: list[Job]) -> list[Result]:
            return list(map_on_threads(own_threads, group, on_stop=stop.set))

        def group_there(process: Callable[[list[Job]], list[Result]], group: list[Job]) -> list[Result]:
            results = process(group)
            for result in results:
                on_result(result)
            return results

        takers: list[Callable[[list[Job]], list[Result]]] = [group_here]
        takers += [functools.partial(group_there, process) for process in processes]
        groups = iter(lambda: list(itertools.islice(jobs, threads)), [])
        with contextlib.closing(map_on_threads(takers, groups, max_pending=max_pending, on_stop=stop_all)) as done:
            for results in done:
                yield from results


@contextlib.contextmanager
def _worker_processes(
    count: int, work: Work[Job, Result], entrants: Entrants, threads: int
) -> Iterator[tuple[list[Callable[[list[Job]], list[Result]]], Callable[[], None]]]:
    """A function for each process, which does a group of jobs there, and a function that ends all the processes."""
    import cloudpickle
    from loky import BrokenProcessPool

    from baraha.workers import start_worker

    try:
        parcel = cloudpickle.dumps((work, entrants.setup, entrants.specs, threads))
    except Exception as error:
        advice = "name it as module:attribute, or use threads"
        raise BarahaError(f"a bot cannot be sent to another process ({error}); {advice}") from error

    def in_process(worker: Any, prepared: Any, group: list[Job]) -> list[Result]:
        try:
            prepared.result()
            return worker.submit(_do_group, group).result()
        except BrokenProcessPool as error:
            raise BarahaError("a worker process died; try workers=1 to see why") from error

    with contextlib.ExitStack() as stack:
        processes: list[Callable[[list[Job]], list[Result]]] = []
        for _ in range(count):
            worker = start_worker()
            stack.callback(worker.shutdown, kill_workers=True)
            processes.append(functools.partial(in_process, worker, worker.submit(_prepare, parcel)))
        yield processes, stack.close


# In a worker process

_threads_of_process: list[Callable[[Any], Any]] = []
_stop_of_process = threading.Event()


def _prepare(parcel: bytes) -> None:
    try:
        work, setup, specs, threads = pickle.loads(parcel)
    except Exception as error:
        raise BarahaError(f"another process cannot load a bot ({error}); use threads in place of workers") from error
    with warnings.catch_warnings(action="ignore"):  # The first process has given them.
        bots = [make_bot(spec, setup, imports=True) for spec in specs]
    _threads_of_process[:] = [
        functools.partial(work, own_bots, stop=_stop_of_process) for own_bots in bots_for_threads(bots, threads)
    ]


def _do_group(group: list[Any]) -> list[Any]:
    return list(map_on_threads(_threads_of_process, group, on_stop=_stop_of_process.set))
