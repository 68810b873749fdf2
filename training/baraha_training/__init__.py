"""Training: the only package that imports torch. The names here are for adding an algorithm, and load on first use.

They and those of `baraha_training.sb3` are public. Every other module of this package is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from baraha_training.algorithms.algorithm import Algorithm, Task, Update
    from baraha_training.algorithms.self_play import SelfPlay, SelfPlaySettings
    from baraha_training.collection import Experience

__all__ = ["Algorithm", "Experience", "SelfPlay", "SelfPlaySettings", "Task", "Update"]

_HOMES = {
    **dict.fromkeys(("Algorithm", "Task", "Update"), "algorithms.algorithm"),
    **dict.fromkeys(("SelfPlay", "SelfPlaySettings"), "algorithms.self_play"),
    "Experience": "collection",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
