"""The `baraha` command in a process group of its own, as a shell would start it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from tools.release.failing import require
from tools.release.soak.forking import Forked

PATIENCE = 600  # seconds, which allows for compiling on a busy machine
_SECONDS_FOR_WORKERS_TO_END = 10
# Started in the background, Python would ignore Ctrl-C.
_PROGRAM = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from baraha_app.cli import main
main()
"""


class Command:
    def __init__(self, arguments: Sequence[object], forked: bool = False) -> None:
        words = list(map(str, arguments))
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        line = [sys.executable, "-c", _PROGRAM, *words]
        self.process = Forked(words) if forked else subprocess.Popen(line, start_new_session=True, **streams)
        self.said: list[str] = []
        # Workers share the pipe, so it ends only when the last of them does.
        self._reader = threading.Thread(target=self.said.extend, args=(self.process.stderr,), daemon=True)
        self._reader.start()

    def wait_for(self, ready: Callable[[], object], pause: float = 0.005) -> None:
        """Returns early if the command ends."""
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and not ready():
            require(time.monotonic() < deadline, f"the command hangs:\n{''.join(self.said)}")
            time.sleep(pause)

    def signal_all(self, number: int) -> None:
        """Signal it and its workers, as a terminal does."""
        os.killpg(self.process.pid, number)

    def end(self, *statuses: int) -> int:
        """Wait for it and all its children. It must end with one of these statuses, and show no traceback."""
        self.wait_for(lambda: False)
        self._reader.join(_SECONDS_FOR_WORKERS_TO_END)
        require(not self._reader.is_alive(), "a worker outlived its parent")
        said, status = "".join(self.said), self.process.poll()
        require(status in statuses and "Traceback" not in said, f"the command ended with status {status}:\n{said}")
        return status

    def refusal(self, cause: str) -> str:
        """Wait for it to end with one line of error, which must name this cause."""
        self.end(2)
        errors = [line.strip() for line in self.said if "error" in line.lower()]
        require(len(errors) == 1 and cause in errors[0], f"expected {cause!r}, not:\n{''.join(self.said)}")
        return errors[0]

    def abandon(self) -> None:
        if self._reader.is_alive():
            with suppress(ProcessLookupError):
                self.signal_all(signal.SIGKILL)
            self.process.kill()
        self.process.wait()
