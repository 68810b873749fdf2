"""Worker processes, for arenas and benchmarks. Unlike those of `multiprocessing`, loky's need no main guard."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import loky
import loky.backend.resource_tracker
from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess

# loky replaces a worker that has grown by this many bytes, and warns of a leak. Importing torch passes its default.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}
_SECONDS_BETWEEN_LOOKS_AT_THE_PARENT = 0.2
_STARTING = threading.Lock()


def usable_cores() -> int:
    """How many cores the system, a container's quota and OMP_NUM_THREADS allow."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return min(loky.cpu_count(), int(asked))
    return loky.cpu_count()


class Worker(loky.ProcessPoolExecutor):
    """An executor of one process, so that a crash costs only its own task. Make one with `start_worker`."""

    def __init__(self) -> None:
        self._launcher = _RememberingContext()
        super().__init__(
            max_workers=1,
            context=self._launcher,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
            env=_WORKER_ENVIRONMENT,
        )

    def exit_code(self) -> int | None:
        """Its process's exit status, or minus the signal that ended it. None while it lives."""
        return self._launcher.process.exitcode


def start_worker() -> Worker:
    """A worker that ends when this process does, and leaves Ctrl-C to it."""
    with _STARTING, _allowing_children(), _holding_ctrl_c():
        worker = Worker()
        worker.submit(int)  # The process starts with its first task.
    return worker


class _RememberingContext(LokyContext):
    """Keeps the process that an executor makes, since an executor does not tell how its process ended."""

    def Process(self, **arguments: Any) -> LokyProcess:
        self.process = LokyProcess(**arguments)
        return self.process


def _follow_parent(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS_AT_THE_PARENT)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform != "win32":  # There a virtual environment's launcher stands between the two.
        threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _allowing_children() -> Iterator[None]:
    """Let a daemon, such as a worker of `multiprocessing.Pool`, start a process.

    Python forbids that because the child would be orphaned when the daemon is ended. Ours ends with its parent.
    """
    process = multiprocessing.current_process()
    if not process.daemon:
        yield
        return
    process.daemon = False
    try:
        yield
    finally:
        process.daemon = True


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A process started meanwhile never gets Ctrl-C, so it prints no traceback while its Python starts up."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    for tracker in (resource_tracker, loky.backend.resource_tracker):
        tracker.ensure_running()  # Its first start would undo the block.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
