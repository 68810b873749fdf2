"""Worker processes, for arenas and benchmarks. Unlike those of `multiprocessing`, loky's need no main guard."""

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

# loky replaces a worker that has grown by this many bytes, and warns of a leak. Importing torch passes its default.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}


def usable_cores() -> int:
    """Those that the system, a container's quota and OMP_NUM_THREADS allow."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(loky.cpu_count(), int(asked) if asked.isdecimal() and int(asked) else sys.maxsize)


def start_worker() -> Any:
    """An executor of one process, so that a crash costs only its own task. It ends with this process."""
    with _holding_ctrl_c():
        worker = loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT)
        worker.submit(int)  # It starts with its first task.
    return worker


def _follow(parent: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    if sys.platform != "win32":  # There a virtual environment's launcher stands between the two.
        threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A process started meanwhile never gets it, so it prints no traceback while its Python starts up."""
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
