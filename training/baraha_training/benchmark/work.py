"""A piece of work, and the pools that do it. It needs no file and leaves none, so any machine can do it."""

import pickle
import traceback
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import cloudpickle

from baraha_training.benchmark.fingerprints import Source, module_hash

# In a worker: the modules, with their hashes, that were as planned when it first needed them.
_checked_modules: set[tuple[str, str]] = set()


@dataclass(frozen=True)
class Failed:
    error: str  # one line
    details: str = ""  # such as a traceback


class Work(Protocol):
    """A run to train, or a match to play."""

    @property
    def source(self) -> Source: ...

    @property
    def device(self) -> str: ...

    def perform(self) -> Any: ...


W = TypeVar("W", bound=Work)


class Pool(Protocol):
    """Local processes, or a cluster. It starts with its first work."""

    def run(self, works: Iterable[W]) -> Iterator[tuple[W, Any]]:
        """Each work with its result or with `Failed`, in the order in which they end."""

    def close(self) -> None:
        """Abandon what is still going."""


def pickled(work: Work) -> bytes | Failed:
    try:
        return cloudpickle.dumps(work)
    except Exception as error:  # It holds anybody's objects.
        advice = "put the class in a module and name it as module:attribute, or make that object in __init__"
        return Failed(f"it cannot be sent to a worker ({error}); {advice}", traceback.format_exc())


def perform(payload: bytes, modules: Mapping[str, str]) -> Any:
    """Do a pickled piece of work, in a worker. `modules` are those of its source."""
    try:
        for name, planned in modules.items() - _checked_modules:
            if module_hash(name) != planned:
                cause = "it was edited after the benchmark began, or this machine has another version of it"
                return Failed(f"the module {name} is not the one that was planned: {cause}")
        _checked_modules.update(modules.items())
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*trained for")  # Planning has given these once, about the same bots.
            return pickle.loads(payload).perform()
    except (Exception, SystemExit) as error:  # An algorithm is anybody's code.
        return Failed(f"{type(error).__name__}: {error}", traceback.format_exc())
