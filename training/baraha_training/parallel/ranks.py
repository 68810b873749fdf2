"""The processes that share a run, and the few messages that they exchange."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from baraha.errors import BarahaError

# How long to wait for a process that is starting. The first on a machine may have the rules to compile.
SECONDS_TO_START = 600.0


class LostRankError(BarahaError):
    """Another process of the run has died, or has stopped answering."""

    @classmethod
    def resumable(cls, cause: str) -> "LostRankError":
        return cls(f"{cause}; resume the run (--resume) to continue from its last checkpoint")


class Ranks:
    """The processes that share each update, as one of them sees them. All must make the same calls in the same order.

    Attributes:
        rank: This process's number. Rank 0 scores, logs and saves the run.
        size: How many there are. With one, every method returns what it was given.
    """

    def __init__(self) -> None:
        self.rank = 0
        self.size = 1
        self.patience = SECONDS_TO_START  # How many seconds a message may take.
        self._group: Any = None

    def sum(self, values: Tensor) -> Tensor:
        """The sum of every process's `values`, which may be overwritten."""
        if self.size > 1:
            self._exchange(self._group.allreduce, distributed.AllreduceOptions(), [values])
        return values

    def gather(self, rows: Tensor) -> Tensor:
        """Every process's rows, in the order of the ranks. Their numbers may differ."""
        if self.size == 1:
            return rows
        counts = torch.zeros(self.size, dtype=torch.int64)
        counts[self.rank] = len(rows)
        counts = self.sum(counts)
        padded = rows.new_zeros((int(counts.max()), *rows.shape[1:]))
        padded[: len(rows)] = rows
        parts = [torch.empty_like(padded) for _ in range(self.size)]
        self._exchange(self._group.allgather, distributed.distributed_c10d.AllgatherOptions(), [parts], [padded])
        return torch.cat([part[:count] for part, count in zip(parts, counts.tolist(), strict=True)])

    def mean_by_name(self, values: dict[str, float]) -> dict[str, float]:
        """For each name, the mean over the processes that have it."""
        if self.size == 1:
            return values
        line = bytearray(json.dumps(values) + "\n", "ascii")
        lines = self.gather(torch.frombuffer(line, dtype=torch.uint8)).numpy().tobytes().splitlines()
        reports = [json.loads(line) for line in lines]
        by_name = {
            name: [report[name] for report in reports if name in report] for report in reports for name in report
        }
        return {name: sum(found) / len(found) for name, found in by_name.items()}

    def copy_from_first(self, tensors: Sequence[Tensor]) -> None:
        """Overwrite these tensors with rank 0's."""
        if self.size == 1 or not tensors:
            return
        # Float64 holds any of them exactly, so that they can travel as one message.
        flat = torch.cat([tensor.detach().flatten().cpu().double() for tensor in tensors])
        self._broadcast(flat)
        for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.detach().copy_(part.view(tensor.shape))

    def send(self, message: bytes) -> None:
        """From rank 0 to all others, which call `receive`."""
        self._broadcast(torch.tensor([len(message)]))
        self._broadcast(torch.frombuffer(bytearray(message), dtype=torch.uint8))

    def receive(self) -> bytes:
        length = torch.zeros(1, dtype=torch.int64)
        self._broadcast(length)
        message = bytearray(int(length))
        self._broadcast(torch.frombuffer(message, dtype=torch.uint8))
        return bytes(message)

    def connect(self, store: distributed.Store, rank: int, size: int, address: str | None) -> None:
        """Meet the others through `store`, listening at `address` alone, or with None where gloo chooses.

        The group is this object's own, so a caller's default group, or another run's, is left alone.
        """
        gloo: Any = distributed.ProcessGroupGloo
        timeout = timedelta(seconds=SECONDS_TO_START)
        try:
            with _new_threads_wait_their_turn():
                if address is None:
                    self._group = gloo(store, rank, size, timeout)
                else:  # Torch's only other way to choose the address is a variable of the whole process.
                    options = gloo._Options()
                    options._devices, options._timeout = [gloo.create_device(hostname=address)], timeout
                    self._group = gloo(store, rank, size, options)
        except RuntimeError as error:
            raise LostRankError(f"the training processes could not connect: {str(error).splitlines()[0]}") from error
        self.rank, self.size, self.patience = rank, size, SECONDS_TO_START

    def disconnect(self) -> None:
        self.rank, self.size, self._group = 0, 1, None

    def _broadcast(self, tensor: Tensor) -> None:
        self._exchange(self._group.broadcast, distributed.BroadcastOptions(), [tensor])

    def _exchange(self, operation: Callable[..., Any], options: Any, *tensors: object) -> None:
        options.timeout = timedelta(seconds=self.patience)
        try:
            operation(*tensors, options).wait()
        except RuntimeError as error:
            cause = f"another training process has died, or has not answered for {self.patience:.0f} s"
            raise LostRankError.resumable(cause) from error


@contextmanager
def _new_threads_wait_their_turn() -> Iterator[None]:
    """On Linux, keep the threads that are started in here from preempting another when they wake.

    Gloo's network thread spins while a sending thread holds its lock. If it has taken that thread's core, it spins
    until the scheduler's next tick. With a rank on every core, that makes a message ten times as slow.
    """
    with ExitStack() as stack:
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            with suppress(OSError):  # A sandbox may forbid it.
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))  # New threads inherit this thread's policy.
                stack.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield
