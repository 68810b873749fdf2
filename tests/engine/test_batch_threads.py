"""A batch's threads change nothing but its speed, and leave nothing behind."""

import copy
import gc
import multiprocessing
import pickle
import subprocess
import sys
import threading
import time
import warnings

import numpy as np
import pytest

import baraha
from baraha.engine.worker_pool import CALLER, WorkerPool
from baraha.errors import BarahaError

TABLES = 333  # Parts of unequal size.


def dealt(game="1234", threads=3, **options):
    tables = baraha.batch(game, TABLES, 3, seed=0, threads=threads, **options)
    tables.reset()
    return tables


def play(tables, steps=40):
    """Every byte of every action and step."""
    played = []
    for _ in range(steps):
        actions = tables.sample()
        played.append([array.tobytes() for array in (actions, *tables.step(actions)) if array is not None])
    return played


def workers():
    gc.collect()
    return {thread for thread in threading.enumerate() if thread.name.startswith("baraha-batch")}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


@pytest.mark.parametrize("options", [{}, {"copy": False, "final_observation": True}], ids=str)
@pytest.mark.parametrize("threads", [2, 5])
def test_every_array_is_the_same_as_on_one_thread(game, threads, options):
    assert play(dealt(game, threads, **options)) == play(dealt(game, 1, **options))


def test_the_first_fault_is_named_whichever_part_holds_it(game):
    tables, untouched = dealt(game), dealt(game, 1)
    actions = tables.sample()
    for row in (TABLES - 1, 222, 221, 0):
        actions[row, -1] = -1
        with pytest.raises(BarahaError, match=f"at table {row}\\)"):
            tables.step(actions)
    assert np.array_equal(tables.state(), untouched.state())


def test_forfeits_are_the_same_as_on_one_thread(game):
    batches = [dealt(game, threads, on_illegal="forfeit") for threads in (1, 3)]
    actions = np.random.default_rng(0).integers(batches[0].num_actions, size=batches[0].sample().shape)
    with pytest.warns(UserWarning, match="forfeited"):
        one, three = (tables.step(actions) for tables in batches)
    assert one.done.any()
    assert all(np.array_equal(ours, theirs) for ours, theirs in zip(one, three, strict=True))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda tables: pickle.loads(pickle.dumps(tables))])
def test_a_clone_gets_threads_of_its_own(clone):
    before, tables = workers(), dealt(copy=False)
    twin = clone(tables)
    assert play(twin) == play(tables)
    assert len(workers() - before) == 4


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork here")
def test_a_forked_process_plays_on_with_threads_of_its_own():
    tables, fork = dealt(), multiprocessing.get_context("fork")
    receiver, sender = fork.Pipe(duplex=False)
    child = fork.Process(target=lambda: sender.send((play(tables), len(workers()))), daemon=True)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    assert receiver.poll(60)
    assert receiver.recv() == (play(tables), 2)
    child.join()


def test_threads_sleep_when_idle_and_end_with_the_batch():
    before, tables = workers(), dealt()
    play(tables)
    ours = workers() - before
    assert len(ours) == 2
    wait_until(lambda: all(worker.asleep for worker in ours))
    del tables
    assert not workers() & ours


def test_a_small_batch_starts_no_threads():
    before, tables = workers(), baraha.batch("1234", 100, threads=8)
    tables.reset()
    assert workers() <= before


def test_python_exits_cleanly_while_workers_wait():
    script = "import baraha; t = baraha.batch('1234', 512, threads=4); t.reset(); t.step(t.sample())"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, b"")


def test_no_kind_of_action_array_compiles_the_step_again(game):
    tables = dealt(game, 1)
    for change in (np.asfortranarray, lambda a: a.astype(">i8"), lambda a: np.broadcast_to(a, a.shape)):
        tables.step(change(tables.sample()))
    assert len(tables._setup.kernels.step.signatures) == 1


@pytest.mark.parametrize("raiser", [CALLER, 1])
def test_an_error_on_any_thread_reaches_the_caller_and_the_pool_goes_on(raiser):
    def kernel(board, thread, failing):
        if thread == CALLER and failing[0] and raiser != CALLER:
            wait_until(lambda: pool._errors)
        elif thread == raiser and (thread != CALLER or failing[0]):
            raise ZeroDivisionError
        return 7

    pool, before = WorkerPool(2), workers()
    assert pool.run(kernel, (np.array([False]),)) == 7
    with pytest.raises(ZeroDivisionError):
        pool.run(kernel, (np.array([True]),))
    assert workers() <= before
    assert pool.run(kernel, (np.array([False]),)) == 7
