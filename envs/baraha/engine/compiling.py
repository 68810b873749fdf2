"""How rules become machine code, and how that code is cached without going stale.

Numba fixes a function's globals and closure when it first compiles it, and its cache watches only one source file. So
what it compiles here is a snapshot: a copy of the function and of all that it reads, named by a hash of the lot.
"""

import contextlib
import enum
import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.extending import _Intrinsic
from numba.extending import register_jitable

from baraha.errors import BarahaError

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's runtime nothing counts references to arrays, which would cost more than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}
# Intrinsics write LLVM themselves, so these go by their source.
_INTRINSICS = ("bits", "layout", "threads")
_TOOLCHAIN = (
    [
        hashlib.sha256(Path(__file__).with_name(f"{name}.py").read_bytes()).digest()
        for name in (*_INTRINSICS, "compiling")
    ],
    np.__version__,
)


def rule(function: F) -> F:
    """Mark a function for use in compiled code. It may not allocate arrays, and stays callable from Python."""
    register_jitable(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    vars(function)["is_rule"] = True
    return function


class Blank:
    """A global of a kernel that is filled in for each game."""


class Snapshot(NamedTuple):
    value: Any
    digest: str
    lasting: bool = True  # The digest covers all of the value, so it holds in another process too.


_copies: dict[str, Snapshot] = {}  # of rules, by digest


class Snapshots:
    """Takes snapshots, with `filled[thing]` in place of each of those blanks or rules."""

    def __init__(self, filled: Mapping[Any, Any] | None = None) -> None:
        self._filled = {id(blank): value for blank, value in (filled or {}).items()}
        self._taken: dict[Any, Snapshot] = {}

    def of(self, value: Any, names: frozenset[str] = frozenset()) -> Snapshot:
        """`names` are the attributes that may be read of a module."""
        value = self._filled.get(id(value), value)
        if isinstance(value, FunctionType) and "is_rule" in vars(value):
            if value not in self._taken:
                self._taken[value] = _unknown(value)  # in case it calls itself
                copy = self.of_function(value)
                if copy.digest not in _copies:
                    _copies[copy.digest] = copy._replace(value=rule(copy.value))
                self._taken[value] = _copies[copy.digest]
            return self._taken[value]
        if isinstance(value, np.ndarray | np.generic):
            return _joined(value.copy(), (value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()))
        if isinstance(value, enum.Enum | enum.EnumMeta):
            kind = value if isinstance(value, enum.EnumMeta) else type(value)
            return _joined(value, (value, [*kind.__members__.items()]))
        if isinstance(value, int | float | complex | str | bytes | np.dtype | None):
            return _joined(value, value)
        if isinstance(value, tuple):
            parts = [self.of(part, names) for part in value]
            rebuilt = tuple.__new__(type(value), [part.value for part in parts])
            return _joined(rebuilt, getattr(value, "_fields", ()), *parts)
        home = value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", None))
        if isinstance(value, np.ufunc) or home.removeprefix("baraha.engine.") in _INTRINSICS:
            return _joined(value, value.__name__)
        if home.startswith("baraha_training.") and isinstance(value, _Intrinsic):
            return _joined(value, (value.__name__, Path(value.__wrapped__.__code__.co_filename).read_bytes()))
        if home.partition(".")[0] in _LIBRARIES and isinstance(value, ModuleType | type | type(len) | type(np.sum)):
            return _joined(value, (home, value.__name__))
        if isinstance(value, ModuleType):
            read = {name: self.of(vars(value)[name], names - {name}) for name in sorted(names) if name in vars(value)}
            module = ModuleType(value.__name__)
            vars(module).update({name: part.value for name, part in read.items()})
            return _joined(module, list(read), *read.values())
        return _unknown(value)

    def of_function(self, function: Any) -> Snapshot:
        codes = list(_codes(function.__code__))
        names = frozenset(name for code in codes for name in code.co_names)
        scope = function.__globals__
        read = {name: self.of(scope[name], names) for name in sorted(names) if name in scope}
        cells = [self.of(cell.cell_contents, names) for cell in function.__closure__ or ()]
        defaults = self.of(function.__defaults__)
        copy = FunctionType(
            function.__code__,
            {"__name__": function.__module__, **{name: part.value for name, part in read.items()}},
            function.__name__,
            defaults.value,
            tuple(CellType(cell.value) for cell in cells),
        )
        body = [
            (code.co_code, code.co_names, code.co_varnames, [each for each in code.co_consts if each not in codes])
            for code in codes
        ]
        taken = _joined(
            copy, (body, list(read), _TOOLCHAIN, numba.config.BOUNDSCHECK), *read.values(), *cells, defaults
        )
        copy.__qualname__ = f"{function.__name__}_{taken.digest[:16]}"
        return taken

    def kernel(self, function: F) -> F:
        """A function that Python calls. It is compiled on first use, and releases the GIL."""
        if numba.config.DISABLE_JIT:
            raise BarahaError("the games run only as compiled code, so NUMBA_DISABLE_JIT is not supported; unset it")
        taken = self.of_function(function)
        compiled = numba.njit(nogil=True, **_OPTIONS)(taken.value)
        with contextlib.suppress(RuntimeError):  # No folder is writable, so compile anew in each process.
            if taken.lasting:
                compiled._cache = _Cache(taken.value)
        return compiled


def kernel(function: F) -> F:
    """Compile a function that depends on no game. The rules that it calls must be defined above it."""
    return function if numba.config.DISABLE_JIT else Snapshots().kernel(function)


def _joined(value: Any, own: object, *parts: Snapshot) -> Snapshot:
    digest = hashlib.sha256(repr((own, [part.digest for part in parts])).encode()).hexdigest()
    return Snapshot(value, digest, all(part.lasting for part in parts))


def _unknown(value: Any) -> Snapshot:
    """Such as a function that Numba's own decorators compile. What uses it is not cached on disk."""
    return Snapshot(value, f"object {id(value)}", lasting=False)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Checksummed(caching.CompileResultCacheImpl):
    """zlib's checksum tells damaged machine code, which would otherwise be run."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)), 1)

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class _Cache(caching.FunctionCache):
    """A damaged cache or a full disk is only a slow start."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)
