"""The processes that runs are trained in."""

import os
import time

from baraha.workers import start_worker


def test_a_worker_that_grows_by_the_size_of_torch_is_kept():
    def grow():
        os.held = b"x" * 500_000_000
        time.sleep(1.1)  # loky looks at a worker's memory once a second.
        return os.getpid()

    with start_worker() as worker:
        assert worker.submit(grow).result() == worker.submit(os.getpid).result()
