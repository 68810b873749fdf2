"""Runs in local processes. A process is kept for run after run, and replaced if a run kills it."""

import multiprocessing
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import wait

from baraha_training.benchmark.job import Failed, Job, Trained
from baraha_training.benchmark.worker import serve

_MOST_ON_WINDOWS = 61  # It can wait on no more pipes at once.


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs,))
        self.process.start()
        theirs.close()

    def outcome(self) -> Trained | Failed:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            self.process.join(5)
            self.stop()
            code = self.process.exitcode or 0
            return Failed(f"its process died, with {f'signal {-code}' if code < 0 else f'exit status {code}'}")

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run_locally(jobs: Sequence[Job], count: int) -> Generator[tuple[Job, Trained | Failed]]:
    """Each job with its outcome, in the order that they end."""
    count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
    waiting = deque(jobs)
    workers: list[_Worker] = []
    busy: dict[_Worker, Job] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                idle = [worker for worker in workers if worker not in busy and worker.process.is_alive()]
                if not idle:
                    with _holding_ctrl_c():
                        workers.append(_Worker())
                worker = (idle or workers)[-1]
                busy[worker] = waiting.popleft()
                with suppress(OSError):  # If it has just died, its outcome will say so.
                    worker.pipe.send(busy[worker].recipe)
            ready = wait([worker.pipe for worker in busy])
            for worker in [worker for worker in busy if worker.pipe in ready]:
                yield busy.pop(worker), worker.outcome()
    finally:
        for worker in workers:
            worker.stop()


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Put it off until afterwards. A process started meanwhile never gets it, even while its Python starts up."""
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # Its first start would undo the block.
    pressed = []
    handler = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))  # Another thread may receive it.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        signal.signal(signal.SIGINT, handler)
    if pressed:
        signal.raise_signal(signal.SIGINT)
