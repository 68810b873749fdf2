"""How rules become machine code, and how that code is cached without going stale."""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's runtime nothing counts references to arrays, which would cost more than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_ENGINE = ("bits.py", "board.py", "chance.py", "compiling.py", "layout.py", "table.py")


def rule(function: F) -> F:
    """Mark a function for use in compiled code. It may not allocate arrays, and stays callable from Python."""
    register_jitable(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return function


class Compiler:
    """Compiles the closures of one kernel factory, cached under a hash of every source that they depend on.

    Numba's own cache watches only the file of the outermost function, and would run old rules after an edit.
    """

    def __init__(self, factory: Callable[..., Any], rules: Iterable[Callable[..., Any]] = (), *constants: object):
        rules = list(rules)
        sources = {_file_of(factory), *(Path(__file__).with_name(name) for name in _COMPILED_ENGINE)}
        for folder in {_file_of(function).parent for function in rules}:
            sources.update(folder.glob("*.py"))
        names = [(function.__module__, function.__qualname__) for function in rules]
        digest = hashlib.sha256(repr((names, constants, numba.config.BOUNDSCHECK)).encode())
        for source in sorted(sources):
            digest.update(source.read_bytes())
        self._tag = digest.hexdigest()[:16]
        # Rules typed into a notebook or a prompt have no file to watch.
        self._cache = all(_file_of(function).is_file() for function in rules)

    def helper(self, function: F) -> F:
        """A closure that kernels call."""
        self._rename(function)
        # Numba pickles a kernel's closure into its cache key. Only a pickle by name is the same in every process.
        setattr(sys.modules[function.__module__], function.__qualname__, function)
        return rule(function)

    def kernel(self, function: F) -> F:
        """A function that Python calls. It is compiled on first use, and releases the GIL."""
        self._rename(function)
        try:
            return numba.njit(cache=self._cache, nogil=True, **_OPTIONS)(function)
        except RuntimeError:  # No folder is writable, so compile anew in each process.
            return numba.njit(nogil=True, **_OPTIONS)(function)

    def _rename(self, function: Callable[..., Any]) -> None:
        function.__qualname__ = f"{function.__name__}_{self._tag}"


def kernel(function: F) -> F:
    """Compile a module-level function that depends on no game."""
    return Compiler(function).kernel(function)


def _file_of(function: Callable[..., Any]) -> Path:
    return Path(inspect.getfile(inspect.unwrap(function)))
