"""What a worker process does. This imports nothing heavy, so that a worker follows its parent from its first moment."""

import multiprocessing
import os
import signal
import threading
from typing import Any


def serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from baraha_training.benchmark.job import run_job

    while True:
        try:
            pipe.send(run_job(pipe.recv()))
        except (EOFError, OSError):
            return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
