"""Starting the `baraha` command from a process that has already imported torch, which saves seconds on each start."""

import multiprocessing
import os
import signal
from multiprocessing.connection import Connection

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["torch._dynamo", "sb3_contrib", "matplotlib.figure", "baraha_app.cli", "baraha_training.run.learner", "onnxscript"]
)


class Forked:
    """The parts of `subprocess.Popen` that the checks use. The run saves after every update."""

    def __init__(self, arguments: list[str]) -> None:
        ours, theirs = _CONTEXT.Pipe(duplex=False)
        self._process = _CONTEXT.Process(target=_run, args=(arguments, theirs))
        self._process.start()
        self.pid, self.kill, self.wait = self._process.pid, self._process.kill, self._process.join
        self.stderr = os.fdopen(os.dup(ours.fileno()), encoding="utf-8")
        ours.close()
        theirs.close()

    def poll(self) -> int | None:
        return self._process.exitcode


def _run(arguments: list[str], errors: Connection) -> None:
    from baraha_app.cli import main
    from baraha_training.run import keeping

    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(errors.fileno(), 2)
    keeping.SECONDS_BETWEEN_SAVES = -1
    main(arguments)
