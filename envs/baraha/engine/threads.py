"""Threads: a plain pool for long tasks, and a crew for the steps of a batch.

Waking a thread takes about as long as stepping several hundred tables, so a pool would lose most of the gain there. A
crew's workers wait in compiled code for a moment between jobs, and are handed their parts through a shared array, the
board. It has one row for each part. Part 0 is the caller's, and each other part has one worker. The caller also takes
any part that its worker has not begun, so that no result ever waits for a thread to wake.
"""

import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from baraha.engine.compiling import rule

J = TypeVar("J")
T = TypeVar("T")

# The words of a row. GIVE_WAY is the address of a C function that offers the core to other threads.
STATE, RESULT, GIVE_WAY, _JOB = 0, 1, 2, 8
ROW_WORDS = 128
DONE, POSTED, TAKEN, DISMISSED = range(4)
CALLER, NO_PART = 0, -1
# How often a worker looks for its next part before it goes to sleep: a few hundred microseconds on a free core.
_PATIENCE = 1000


def in_lanes(lanes: Sequence[Callable[[J], T]], jobs: Iterable[J]) -> Generator[T]:
    """Each job's result, in order. A lane does one job at a time, and all lanes work at once."""
    if len(lanes) == 1:
        yield from map(lanes[0], jobs)
        return
    idle: SimpleQueue[Callable[[J], T]] = SimpleQueue()
    for lane in lanes:
        idle.put(lane)

    def do(job: J) -> T:
        lane = idle.get()
        try:
            return lane(job)
        finally:
            idle.put(lane)

    with ThreadPoolExecutor(len(lanes), "baraha") as pool:
        yield from pool.map(do, jobs)


class Crew:
    """Runs `kernel(board, thread, *job)`, which calls `take_part`, in `size` parts. Every job has the same types.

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


@rule
def post(board: np.ndarray, job: tuple[Any, ...]) -> None:
    """Offer every part of a job. The rows only borrow its arrays, so the caller must stay until all parts are done."""
    for part in range(len(board)):
        _write_job(board[part], job)
        _change_state(board[part], DONE, POSTED)


@rule
def take_part(board: np.ndarray, thread: int) -> int:
    """The next part for this thread. NO_PART tells the caller that all are done, and a worker to sleep."""
    if thread != CALLER:
        for _ in range(_PATIENCE):
            state = _state(board[thread])
            if state == POSTED and _change_state(board[thread], POSTED, TAKEN):
                return thread
            if state == DISMISSED:
                break
            _give_way(board[thread])
        return NO_PART
    for part in range(len(board)):
        if _state(board[part]) == POSTED and _change_state(board[part], POSTED, TAKEN):
            return part
    for part in range(len(board)):
        while _state(board[part]) == TAKEN:
            _give_way(board[part])
    return NO_PART


@rule
def hand_in(board: np.ndarray, part: int, result: int) -> None:
    board[part, RESULT] = result
    _change_state(board[part], TAKEN, DONE)


@rule
def highest_result(board: np.ndarray) -> int:
    highest = board[0, RESULT]
    for part in range(1, len(board)):
        highest = max(highest, board[part, RESULT])
    return highest


@intrinsic
def read_job(_: Any, row: Any, like: Any) -> Any:
    """The job that was posted in a row, which has the same types as `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(_word(context, builder, row, args[0], _JOB), args[1].type.as_pointer()))

    return like(row, like), generate


@intrinsic
def _write_job(_: Any, row: Any, job: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if context.get_abi_sizeof(args[1].type) > 8 * (ROW_WORDS - _JOB):
            raise TypeError("the job does not fit in a row of the board")
        builder.store(args[1], builder.bitcast(_word(context, builder, row, args[0], _JOB), args[1].type.as_pointer()))

    return types.void(row, job), generate


@intrinsic
def _state(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_word(context, builder, row, args[0], STATE), "acquire", 8)

    return types.int64(row), generate


@intrinsic
def _change_state(_: Any, row: Any, old: Any, new: Any) -> Any:
    """Atomically, and only if the state is `old`. Returns whether it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        swapped = builder.cmpxchg(_word(context, builder, row, args[0], STATE), args[1], args[2], "seq_cst")
        return builder.extract_value(swapped, 1)

    return types.boolean(row, types.int64, types.int64), generate


@intrinsic
def _give_way(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.load(_word(context, builder, row, args[0], GIVE_WAY))
        builder.call(builder.inttoptr(address, ir.FunctionType(ir.IntType(32), []).as_pointer()), [])

    return types.void(row), generate


def _word(context: Any, builder: Any, row_type: Any, row: Any, index: int) -> Any:
    return builder.gep(context.make_array(row_type)(context, builder, row).data, [ir.IntType(64)(index)])
