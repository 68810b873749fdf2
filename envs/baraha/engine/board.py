"""The board on which compiled threads hand each other the parts of a job, with no trip through Python or the GIL.

A board has one row for each part. Part 0 is the caller's, and each other part has one worker. The caller also takes
any part that its worker has not begun, so that no result ever waits for a thread to wake.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from baraha.engine.compiling import rule

# The words of a row. GIVE_WAY is the address of a C function that offers the core to other threads.
STATE, RESULT, GIVE_WAY, _JOB = 0, 1, 2, 8
ROW_WORDS = 128
DONE, POSTED, TAKEN, DISMISSED = range(4)
CALLER, NO_PART = 0, -1
# How often a worker looks for its next part before it goes to sleep: a few hundred microseconds on a free core.
_PATIENCE = 1000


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
