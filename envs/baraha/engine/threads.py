"""Threads that share a kernel's jobs. Between jobs they wait in compiled code for a moment, and then sleep.

Waking a thread takes about as long as stepping several hundred tables, so a thread pool would lose most of the gain.
"""

import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, cast

import numpy as np

from baraha.engine.board import CALLER, DISMISSED, DONE, GIVE_WAY, ROW_WORDS, STATE


class Crew:
    """Runs `kernel(board, thread, *job)`, which follows `board`, in `size` parts. Every job has the same types.

    Workers start after the first job, start again in a copy or a forked process, and end when the crew is collected.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._begin()

    def run(self, kernel: Callable[..., int], job: tuple[Any, ...]) -> int:
        """Do every part of a job, and return the highest of their results."""
        if self._workers and self._process != os.getpid():
            self._begin()
        with self._one_job_at_a_time:
            for worker in self._workers:
                if worker.asleep:
                    worker.wake()
            try:
                result = kernel(self._board, CALLER, *job)
                if self._errors:
                    raise self._errors[0]
            except BaseException:  # A rule may raise. No worker must go on using the job's arrays.
                _dismiss(self._workers, patience=None)
                self._begin()
                raise
            if len(self._workers) < self._size - 1:
                self._hire(kernel, job)
        return result

    def _begin(self) -> None:
        self._one_job_at_a_time = threading.Lock()
        self._board = np.zeros((self._size, ROW_WORDS), np.int64)
        self._errors: list[BaseException] = []
        self._workers: list[_Worker] = []
        if self._size > 1:
            self._board[:, GIVE_WAY] = _address_of_give_way()
            weakref.finalize(self, _dismiss, self._workers)  # This also runs at exit, while the machine code is alive.

    def _hire(self, kernel: Callable[..., int], job: tuple[Any, ...]) -> None:
        self._process = os.getpid()
        like = tuple(each[:0].copy() if isinstance(each, np.ndarray) else each for each in job)
        for part in range(len(self._workers) + 1, self._size):
            worker = _Worker(kernel, self._board, part, like, self._errors)
            worker.start()
            self._workers.append(worker)

    def __reduce__(self) -> tuple[Any, ...]:
        return Crew, (self._size,)


class _Worker(threading.Thread):
    def __init__(
        self,
        kernel: Callable[..., int],
        board: np.ndarray,
        part: int,
        like: tuple[Any, ...],
        errors: list[BaseException],
    ) -> None:
        super().__init__(name=f"baraha-batch-{part}", daemon=True)
        self.asleep = True
        self._kernel, self._board, self._part, self._like, self._errors = kernel, board, part, like, errors
        self._calls: SimpleQueue[bool] = SimpleQueue()

    def run(self) -> None:
        while self._calls.get():
            try:
                self._kernel(self._board, self._part, *self._like)
            except Exception as error:
                self._errors.append(error)
                self._board[self._part, STATE] = DONE
            self.asleep = True

    def wake(self) -> None:
        self.asleep = False
        self._calls.put(True)

    def dismiss(self) -> None:
        self._board[self._part, STATE] = DISMISSED
        self._calls.put(False)


def _dismiss(workers: list[_Worker], patience: float | None = 1) -> None:
    for worker in workers:
        worker.dismiss()
    for worker in workers:
        if worker is not threading.current_thread():
            worker.join(patience)


def _address_of_give_way() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return cast(int, ctypes.cast(function, ctypes.c_void_p).value)
