"""Training: the only package that imports torch. Its names load on first use.

They and those of `baraha_training.sb3` are public. Every other module of this package is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baraha_training.algorithms.algorithm import Algorithm, Task, Update
    from baraha_training.algorithms.collection import Exploration
    from baraha_training.algorithms.experience import Experience, Rows
    from baraha_training.algorithms.ppo import PPO
    from baraha_training.algorithms.self_play import SelfPlay
    from baraha_training.algorithms.settings import SelfPlaySettings
    from baraha_training.benchmark.running import run_benchmark
    from baraha_training.collecting import collect
    from baraha_training.exploit.finding import find_exploit
    from baraha_training.export import export_policy
    from baraha_training.run.train import train

__all__ = [
    "PPO",
    "Algorithm",
    "Experience",
    "Exploration",
    "Rows",
    "SelfPlay",
    "SelfPlaySettings",
    "Task",
    "Update",
    "collect",
    "export_policy",
    "find_exploit",
    "run_benchmark",
    "train",
]

_HOMES = {
    **dict.fromkeys(("Algorithm", "Task", "Update"), "algorithms.algorithm"),
    **dict.fromkeys(("Experience", "Rows"), "algorithms.experience"),
    "Exploration": "algorithms.collection",
    "SelfPlay": "algorithms.self_play",
    "SelfPlaySettings": "algorithms.settings",
    "collect": "collecting",
    "PPO": "algorithms.ppo",
    "export_policy": "export",
    "find_exploit": "exploit.finding",
    "run_benchmark": "benchmark.running",
    "train": "run.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
