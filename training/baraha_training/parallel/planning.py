"""How many processes a run should use, and how far its default batch should grow with them."""

import os
from typing import NamedTuple

# Each multiple of the default batch needs this much of the budget, or the run would have too few updates to learn.
_STEPS_A_BATCH = 4_000_000
_CPU_SECONDS_A_BATCH = 30
# A process takes some seconds to start. It repays them only if it gets this much of the budget. In 1-2-3 Pass it gains
# little unless the batch grows too, so it needs as many steps as a multiple of the batch does.
_STEPS_A_PROCESS = _STEPS_A_BATCH
_CPU_SECONDS_A_PROCESS = 10
_FEWEST_SECONDS = 15
_BYTES_A_PROCESS = 600_000_000
# A smaller share of a minibatch spends more time on Python and on messages than on arithmetic.
FEWEST_ROWS_A_PROCESS = 256
# A GPU wants far larger batches than a core does.
_CORES_A_GPU = 8

WHY_ONE_PROCESS = (
    "it might keep state that differs between processes, and only a SelfPlay that sets thread_safe shares a run"
)


class Launch(NamedTuple):
    """This process's place among those that `torchrun` started."""

    rank: int
    local_rank: int


def torchrun_launch() -> Launch | None:
    """None, unless `torchrun` started several processes and this is one."""
    if "TORCHELASTIC_RUN_ID" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) < 2:
        return None
    return Launch(int(os.environ["RANK"]), int(os.environ["LOCAL_RANK"]))


def processes_that_pay(budget: tuple[str, float], cores: int, memory: int) -> int:
    """For a run that leaves `threads` open. It takes no more than half of the machine's `memory`, in bytes."""
    kind, amount = budget
    worthwhile = {
        "steps": amount // _STEPS_A_PROCESS,
        "cpu_seconds": amount // _CPU_SECONDS_A_PROCESS,
        "minutes": cores if 60 * amount >= _FEWEST_SECONDS else 1,
    }
    return max(1, min(cores, int(worthwhile[kind]), memory // (2 * _BYTES_A_PROCESS)))


def batch_scale(budget: tuple[str, float], processes: int, on_gpu: bool) -> int:
    """By how much the default batch and minibatch grow: in step with the processes, as far as the budget allows."""
    kind, amount = budget
    wanted = processes * (_CORES_A_GPU if on_gpu else 1)
    allowed = {"steps": amount // _STEPS_A_BATCH, "cpu_seconds": amount // _CPU_SECONDS_A_BATCH, "minutes": wanted}
    return max(1, min(wanted, int(allowed[kind])))
