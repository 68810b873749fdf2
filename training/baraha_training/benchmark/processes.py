"""Runs in local processes. A process is kept for run after run, and replaced if a run kills it."""

import re
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from loky import BrokenProcessPool

from baraha.workers import start_worker
from baraha_training.benchmark.job import Failed, Job, Trained, run_job


def run_locally(jobs: Sequence[Job], count: int) -> Generator[tuple[Job, Trained | Failed]]:
    """Each job with its outcome, in the order that they end."""
    waiting = deque(jobs)
    workers: list[Any] = []
    idle: list[Any] = []
    busy: dict[Future[Trained | Failed], tuple[Job, Any]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < count:
                if not idle:
                    workers.append(start_worker())
                worker, job = (idle or [workers[-1]]).pop(), waiting.popleft()
                busy[worker.submit(run_job, job)] = job, worker
            for ended in wait(busy, return_when=FIRST_COMPLETED).done:
                job, worker = busy.pop(ended)
                try:
                    outcome = ended.result()
                    idle.append(worker)
                except BrokenProcessPool as error:
                    how = re.search(r"exit codes of the workers are \{(.*?)\}", str(error))
                    outcome = Failed("its process died" + (f": {how[1]}" if how else ""), str(error))
                yield job, outcome
    finally:
        for worker in workers:
            worker.shutdown(kill_workers=True)
