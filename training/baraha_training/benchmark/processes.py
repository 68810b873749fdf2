"""Runs in local processes. A process is kept for run after run, and replaced if a run kills it."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Sequence
from multiprocessing.connection import wait
from typing import Any

from baraha_training.benchmark.job import Failed, Job, Trained, run_job


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs,))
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
    waiting = deque(jobs)
    workers: list[_Worker] = []
    busy: dict[_Worker, Job] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                idle = [worker for worker in workers if worker not in busy and worker.process.is_alive()]
                if not idle:
                    workers.append(_Worker())
                worker = (idle or workers)[-1]
                busy[worker] = waiting.popleft()
                worker.pipe.send(busy[worker].recipe)
            ready = wait([worker.pipe for worker in busy])
            for worker in [worker for worker in busy if worker.pipe in ready]:
                yield busy.pop(worker), worker.outcome()
    finally:
        for worker in workers:
            worker.stop()


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    while True:
        try:
            pipe.send(run_job(pipe.recv()))
        except (EOFError, OSError):
            return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
