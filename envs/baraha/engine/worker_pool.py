"""The threads that share the step of a batch.

Waking a thread takes about as long as stepping several hundred tables, so an ordinary thread pool would lose most of
the gain. These workers instead spin in compiled code for a moment between jobs, and get their work through a shared
array, the board.

A job is cut into parts, and the board has one row for each part. Part 0 belongs to the calling thread, and each other
part to one worker. The caller also takes any part that its worker has not begun, so no result waits for a thread to
wake. A part goes from DONE to POSTED to TAKEN and back to DONE, and each change is atomic.
"""

import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from baraha.engine.compiling import rule

# The int64 words of one row of the board.
_STATE = 0
_RESULT = 1
_YIELD_ADDRESS = 2  # of the C function that offers this core to other threads
_JOB = 8  # where the job's arguments begin
_ROW_WORDS = 128

# The states of a part.
_DONE, _POSTED, _TAKEN, _DISMISSED = range(4)

CALLER = 0  # the number of the calling thread
NO_PART = -1
# How often a worker looks for its next part before it goes to sleep: a few hundred microseconds on a free core.
_SPINS_BEFORE_SLEEP = 1000


class WorkerPool:
    """Runs `kernel(board, thread, *job)` in `size` parts. The kernel calls `post`, `take_part` and `hand_in`.

    Every job must have the same types. Workers start after the first job, start again in a copy or a forked process,
    and end when the pool is collected.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._reset()

    def run(self, kernel: Callable[..., int], job: tuple[Any, ...]) -> int:
        """Do every part of a job, and return the highest of their results."""
        if self._workers and self._process_id != os.getpid():
            self._reset()  # Threads do not survive a fork.
        with self._one_job_at_a_time:
            for worker in self._workers:
                if worker.asleep:
                    worker.wake()
            try:
                result = kernel(self._board, CALLER, *job)
                if self._errors:
                    raise self._errors[0]
            except BaseException:  # A rule may raise. No worker must go on using the job's arrays.
                _dismiss(self._workers, timeout=None)
                self._reset()
                raise
            if len(self._workers) < self.size - 1:
                self._start_workers(kernel, job)
        return result

    def _reset(self) -> None:
        self._one_job_at_a_time = threading.Lock()
        self._board = np.zeros((self.size, _ROW_WORDS), np.int64)
        self._errors: list[BaseException] = []
        self._workers: list[_Worker] = []
        if self.size > 1:
            self._board[:, _YIELD_ADDRESS] = _address_of_yield()
            weakref.finalize(self, _dismiss, self._workers)  # This also runs at exit, while the machine code is alive.

    def _start_workers(self, kernel: Callable[..., int], job: tuple[Any, ...]) -> None:
        self._process_id = os.getpid()
        # A worker reads each real job from the board. It needs only the types, so it holds none of the job's memory.
        empty_job = tuple(argument[:0].copy() if isinstance(argument, np.ndarray) else argument for argument in job)
        for part in range(len(self._workers) + 1, self.size):
            worker = _Worker(kernel, self._board, part, empty_job, self._errors)
            worker.start()
            self._workers.append(worker)

    def __reduce__(self) -> tuple[Any, ...]:
        return WorkerPool, (self.size,)


class _Worker(threading.Thread):
    def __init__(
        self,
        kernel: Callable[..., int],
        board: np.ndarray,
        part: int,
        empty_job: tuple[Any, ...],
        errors: list[BaseException],
    ) -> None:
        super().__init__(name=f"baraha-batch-{part}", daemon=True)
        self.asleep = True
        self._kernel = kernel
        self._board = board
        self._part = part
        self._empty_job = empty_job
        self._errors = errors
        self._wake_ups: SimpleQueue[bool] = SimpleQueue()  # False ends the thread

    def run(self) -> None:
        while self._wake_ups.get():
            try:
                self._kernel(self._board, self._part, *self._empty_job)
            except Exception as error:
                self._errors.append(error)
                self._board[self._part, _STATE] = _DONE
            self.asleep = True

    def wake(self) -> None:
        self.asleep = False
        self._wake_ups.put(True)

    def dismiss(self) -> None:
        self._board[self._part, _STATE] = _DISMISSED
        self._wake_ups.put(False)


def _dismiss(workers: list[_Worker], timeout: float | None = 1) -> None:
    for worker in workers:
        worker.dismiss()
    for worker in workers:
        if worker is not threading.current_thread():
            worker.join(timeout)


def _address_of_yield() -> int:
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
        _change_state(board[part], _DONE, _POSTED)


@rule
def take_part(board: np.ndarray, thread: int) -> int:
    """The next part for this thread. NO_PART tells the caller that all are done, and a worker to sleep."""
    if thread != CALLER:
        for _ in range(_SPINS_BEFORE_SLEEP):
            state = _state(board[thread])
            if state == _POSTED and _change_state(board[thread], _POSTED, _TAKEN):
                return thread
            if state == _DISMISSED:
                break
            _yield_core(board[thread])
        return NO_PART
    # The caller takes any part that is not yet begun, and then waits for those that workers are doing.
    for part in range(len(board)):
        if _state(board[part]) == _POSTED and _change_state(board[part], _POSTED, _TAKEN):
            return part
    for part in range(len(board)):
        while _state(board[part]) == _TAKEN:
            _yield_core(board[part])
    return NO_PART


@rule
def hand_in(board: np.ndarray, part: int, result: int) -> None:
    """Mark a part as done, with its result."""
    board[part, _RESULT] = result
    _change_state(board[part], _TAKEN, _DONE)


@rule
def highest_result(board: np.ndarray) -> int:
    highest = board[0, _RESULT]
    for part in range(1, len(board)):
        highest = max(highest, board[part, _RESULT])
    return highest


@intrinsic
def read_job(_: Any, row: Any, like: Any) -> Any:
    """The job that was posted in a row, which has the same types as `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = _word(context, builder, row, args[0], _JOB)
        return builder.load(builder.bitcast(start, args[1].type.as_pointer()))

    return like(row, like), generate


@intrinsic
def _write_job(_: Any, row: Any, job: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if context.get_abi_sizeof(args[1].type) > 8 * (_ROW_WORDS - _JOB):
            raise TypeError("the job does not fit in a row of the board")
        start = _word(context, builder, row, args[0], _JOB)
        builder.store(args[1], builder.bitcast(start, args[1].type.as_pointer()))

    return types.void(row, job), generate


@intrinsic
def _state(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_word(context, builder, row, args[0], _STATE), "acquire", 8)

    return types.int64(row), generate


@intrinsic
def _change_state(_: Any, row: Any, old: Any, new: Any) -> Any:
    """Atomically, and only if the state is `old`. Returns whether it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        swapped = builder.cmpxchg(_word(context, builder, row, args[0], _STATE), args[1], args[2], "seq_cst")
        return builder.extract_value(swapped, 1)

    return types.boolean(row, types.int64, types.int64), generate


@intrinsic
def _yield_core(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.load(_word(context, builder, row, args[0], _YIELD_ADDRESS))
        builder.call(builder.inttoptr(address, ir.FunctionType(ir.IntType(32), []).as_pointer()), [])

    return types.void(row), generate


def _word(context: Any, builder: Any, row_type: Any, row: Any, index: int) -> Any:
    """The address of one word of a row."""
    return builder.gep(context.make_array(row_type)(context, builder, row).data, [ir.IntType(64)(index)])
