"""The learning algorithms, by name."""

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from baraha.engine.importing import import_object, names_an_object
from baraha.errors import BarahaError

if TYPE_CHECKING:
    from baraha_training.algorithms.algorithm import Algorithm

_ALGORITHMS = {
    "ppo": "baraha_training.algorithms.ppo:PPO",
    "sb3": "baraha_training.sb3.algorithm:MaskablePPOSelfPlay",
    "mmd": "baraha_training.algorithms.mmd:MMD",
    "dmc": "baraha_training.algorithms.dmc:DMC",
    "nfsp": "baraha_training.algorithms.nfsp:NFSP",
    "rnad": "baraha_training.algorithms.rnad:RNaD",
    "league": "baraha_training.algorithms.league:League",
}


def find_algorithm(name: str, objects: Mapping[str, Any] | None = None) -> "type[Algorithm]":
    from baraha_training.algorithms.algorithm import Algorithm

    if built_in := _ALGORITHMS.get(name.strip().lower()):
        return pkgutil.resolve_name(built_in)
    if not names_an_object(name):
        raise BarahaError(f"unknown algorithm {name!r}; choose from {', '.join(_ALGORITHMS)}, or give module:attribute")
    found = (objects or {}).get(name) or import_object(name)
    if not (isinstance(found, type) and issubclass(found, Algorithm)):
        raise BarahaError(f"{name!r} is not a subclass of baraha_training's Algorithm")
    return found
