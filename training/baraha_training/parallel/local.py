"""Starting the other ranks on this machine, and being one of them.

They are fresh interpreters that import nothing of the caller's script, so it needs no main guard, and a notebook works.
They meet through a private folder and then talk over loopback, so nothing listens on the network.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import cloudpickle
from torch import distributed

from baraha.errors import BarahaError
from baraha_training.parallel.ranks import SECONDS_TO_START, LostRankError, Ranks

_LOOPBACK = "127.0.0.1"
_JOB, _STORE = "job.pickle", "store"
# The import path is set first, since this package too may be found only by it. Signals are rank 0's to handle.
_WORKER = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
folder, rank, size, *sys.path[:] = sys.argv[1:]
from baraha_training.parallel.local import work
work(folder, int(rank), int(size))
"""


class Job(Protocol):
    """What a worker is sent."""

    def prepare(self, ranks: Ranks) -> Callable[[], object]:
        """Get ready, before `ranks` is connected. Returns the work to do once it is."""


class CannotStartError(BarahaError):
    """The job cannot be sent to another process, or cannot be prepared there."""


class Workers:
    """Ranks 1 and up, as children of this process. They start at once, and get ready while the caller goes on."""

    def __init__(self, job: Job, size: int) -> None:
        try:
            pickled = cloudpickle.dumps(job)
        except Exception as error:  # A user's object can fail to pickle in any way.
            raise CannotStartError(f"{type(error).__name__}: {error}") from error
        self._size = size
        self._temporary = tempfile.TemporaryDirectory(prefix="baraha-", ignore_cleanup_errors=True)
        self._folder = Path(self._temporary.name)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        try:
            (self._folder / _JOB).write_bytes(pickled)
            for rank in range(1, size):
                line = [sys.executable, "-c", _WORKER, str(self._folder), str(rank), str(size), *map(str, sys.path)]
                self._processes[rank] = subprocess.Popen(line, stdin=subprocess.PIPE, env=environment)
        except OSError as error:
            self.stop()
            raise CannotStartError(str(error)) from error

    def connect(self, ranks: Ranks) -> None:
        """Wait until all are ready, and become rank 0 of their group."""
        deadline = time.monotonic() + SECONDS_TO_START
        while not all((self._folder / f"{rank}.ready").exists() for rank in self._processes):
            if cause := self.cause_of_death():
                raise CannotStartError(cause)
            if time.monotonic() > deadline:
                raise CannotStartError(f"they were not ready after {SECONDS_TO_START:.0f} s")
            time.sleep(0.02)
        ranks.connect(distributed.FileStore(str(self._folder / _STORE), -1), 0, self._size, _LOOPBACK)
        self._forget_job()

    def cause_of_death(self, wait: float = 0.0) -> str | None:
        """Why a worker has ended, if one has or does so within `wait` seconds."""
        deadline = time.monotonic() + wait
        while True:
            for rank, process in self._processes.items():
                status = process.poll()
                report = self._folder / f"{rank}.error"
                if status and report.exists():
                    return f"training process {rank} failed: {report.read_text(encoding='utf-8')}"
                if status:  # One that only lost contact with the others ends with 0.
                    how = f"was stopped by signal {-status}" if status < 0 else f"ended with status {status}"
                    return f"training process {rank} {how}"
            if time.monotonic() >= deadline:
                return None
            time.sleep(0.02)

    def tracebacks(self) -> list[str]:
        """Those of the workers that have failed."""
        return [path.read_text(encoding="utf-8") for path in sorted(self._folder.glob("*.traceback"))]

    def stop(self) -> None:
        """They hold nothing that rank 0 lacks, so they are simply killed."""
        for process in self._processes.values():
            process.kill()
        for process in self._processes.values():
            process.communicate()
        self._temporary.cleanup()

    def _forget_job(self) -> None:
        """It can be large, and would be left behind if this process were killed."""
        (self._folder / _JOB).unlink()


def work(folder: str, rank: int, size: int) -> None:
    """A worker's whole life. It prints nothing, and leaves the cause of a failure for rank 0 to tell."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warnings.simplefilter("ignore")  # Rank 0 gives the same warnings.
    try:
        ranks = Ranks()
        job: Any = pickle.loads(Path(folder, _JOB).read_bytes())
        run = job.prepare(ranks)
        Path(folder, f"{rank}.ready").touch()
        ranks.connect(distributed.FileStore(str(Path(folder, _STORE)), -1), rank, size, _LOOPBACK)
        run()
    except LostRankError:
        os._exit(0)
    except BaseException as error:
        cause = str(error) if isinstance(error, BarahaError) else f"{type(error).__name__}: {error}"
        Path(folder, f"{rank}.traceback").write_text(traceback.format_exc(), encoding="utf-8")
        Path(folder, f"{rank}.error").write_text(cause.strip().partition("\n")[0], encoding="utf-8")
        os._exit(1)
    os._exit(0)


def _end_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however the parent ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
