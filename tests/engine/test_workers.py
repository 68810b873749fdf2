"""The processes that arenas and benchmarks work in."""

import os
import subprocess
import sys
import time

import pytest
from loky import BrokenProcessPool

from baraha.workers import start_worker

IN_A_POOL = """
import multiprocessing, os
from baraha.workers import start_worker

def work():
    with start_worker() as worker:
        return worker.submit(os.getppid).result() == os.getpid(), multiprocessing.current_process().daemon

if __name__ == "__main__":
    with multiprocessing.Pool(1) as pool:
        print(pool.apply(work))
"""


def test_a_worker_that_grows_by_the_size_of_torch_is_kept_and_tells_how_it_ended():
    def grow():
        os.held = b"x" * 500_000_000
        time.sleep(1.1)  # loky looks at a worker's memory once a second.
        return os.getpid()

    with start_worker() as worker:
        assert worker.submit(grow).result() == worker.submit(os.getpid).result()
        assert worker.exit_code() is None
        with pytest.raises(BrokenProcessPool):
            worker.submit(os._exit, 7).result()
    assert worker.exit_code() == 7


def test_a_worker_of_someone_elses_pool_can_start_one_and_stays_a_daemon(tmp_path):
    (tmp_path / "sweep.py").write_text(IN_A_POOL)
    done = subprocess.run([sys.executable, tmp_path / "sweep.py"], capture_output=True, text=True, timeout=100)
    assert done.stdout == "(True, True)\n", done.stderr
