"""How rules become machine code, and how that code is cached without going stale.

Numba fixes a function's globals and closure when it first compiles it, and its cache watches only one source file. So
what it compiles here is a snapshot: a copy of the function and of all that it reads, named by a hash of the whole. When
a rule or one of its constants changes, the name changes, and the old machine code is no longer found.
"""

import contextlib
import enum
import hashlib
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numba.core import caching, serialize
from numba.extending import register_jitable

from baraha.errors import BarahaError

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime nothing counts references to arrays, which would cost more than the rules do.
_NUMBA_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# What these libraries define changes only with their versions, so its name is enough to identify it.
_LIBRARIES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}
_LIBRARY_TYPES = (ModuleType, type, BuiltinFunctionType, type(np.sum))

# An intrinsic writes LLVM itself, so a snapshot cannot see what it reads. The engine's are identified by their name
# and by the source of these modules, which goes into every digest.
_INTRINSIC_MODULES = ("bits", "layout", "worker_pool")
_SOURCES = [Path(__file__).with_name(f"{name}.py") for name in (*_INTRINSIC_MODULES, "compiling")]
_TOOLCHAIN = ([hashlib.sha256(path.read_bytes()).digest() for path in _SOURCES], np.__version__)


def rule(function: Function) -> Function:
    """Mark a function for use in compiled code. It may not allocate arrays, and stays callable from Python."""
    register_jitable(forceinline=True, no_cpython_wrapper=True, **_NUMBA_OPTIONS)(function)
    vars(function)["is_rule"] = True
    return function


def is_rule(value: object) -> bool:
    return isinstance(value, FunctionType) and "is_rule" in vars(value)


def kernel(function: Function) -> Function:
    """Compile a function that depends on no game. The rules that it calls must be defined above it."""
    return function if numba.config.DISABLE_JIT else Snapshots().kernel(function)


def placeholder() -> Any:
    """A global of a kernel that has no value of its own. `Snapshots` binds it to one, such as a game's rule."""
    return object()


class Snapshot(NamedTuple):
    """A copy of a value that later changes to the original do not reach."""

    value: Any
    digest: str
    cacheable: bool = True  # The digest covers all of the value, so it means the same in another process.


_rule_snapshots: dict[str, Snapshot] = {}  # by digest, so that Numba compiles equal rules once


class Snapshots:
    """Takes snapshots. Wherever code reads a key of `bindings`, a placeholder or a rule, it gets that key's value."""

    def __init__(self, bindings: Mapping[Any, Any] | None = None) -> None:
        self._bindings = {id(key): value for key, value in (bindings or {}).items()}  # Arrays cannot be hashed.
        self._rules_seen: dict[FunctionType, Snapshot] = {}

    def kernel(self, function: Function) -> Function:
        """A function that Python calls. It is compiled on first use, and releases the GIL."""
        if numba.config.DISABLE_JIT:
            raise BarahaError("the games run only as compiled code, so NUMBA_DISABLE_JIT is not supported; unset it")
        snapshot = self._of_function(function)
        compiled = numba.njit(nogil=True, **_NUMBA_OPTIONS)(snapshot.value)
        if snapshot.cacheable:
            with contextlib.suppress(RuntimeError):  # No folder is writable, so compile anew in each process.
                compiled._cache = _Cache(snapshot.value)
        return compiled

    def of(self, value: Any, attributes: frozenset[str] = frozenset()) -> Snapshot:
        """A snapshot of anything that compiled code reads. Of a module, only the `attributes` are copied."""
        value = self._bindings.get(id(value), value)
        if is_rule(value):
            return self._of_rule(value)
        if isinstance(value, np.ndarray | np.generic):
            content = hashlib.sha256(value.tobytes()).digest()
            return _snapshot(value.copy(), (value.dtype.descr, value.shape, content))
        if isinstance(value, enum.Enum | enum.EnumMeta):
            enum_class = value if isinstance(value, enum.EnumMeta) else type(value)
            return _snapshot(value, (value, [*enum_class.__members__.items()]))
        if isinstance(value, int | float | complex | str | bytes | np.dtype | None):
            return _snapshot(value, value)
        if isinstance(value, tuple):
            items = [self.of(item, attributes) for item in value]
            copy = tuple.__new__(type(value), [item.value for item in items])
            return _snapshot(copy, getattr(value, "_fields", ()), *items)

        module = value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", None))
        if isinstance(value, np.ufunc) or module.removeprefix("baraha.engine.") in _INTRINSIC_MODULES:
            return _snapshot(value, value.__name__)
        if module.partition(".")[0] in _LIBRARIES and isinstance(value, _LIBRARY_TYPES):
            return _snapshot(value, (module, value.__name__))
        if isinstance(value, ModuleType):
            return self._of_module(value, attributes)
        return _opaque(value)

    def _of_rule(self, function: FunctionType) -> Snapshot:
        if function not in self._rules_seen:
            self._rules_seen[function] = _opaque(function)  # in case it calls itself
            snapshot = self._of_function(function)
            if snapshot.digest not in _rule_snapshots:
                _rule_snapshots[snapshot.digest] = snapshot._replace(value=rule(snapshot.value))
            self._rules_seen[function] = _rule_snapshots[snapshot.digest]
        return self._rules_seen[function]

    def _of_module(self, module: ModuleType, attributes: frozenset[str]) -> Snapshot:
        members = vars(module)
        read = {name: self.of(members[name], attributes - {name}) for name in sorted(attributes) if name in members}
        copy = ModuleType(module.__name__)
        vars(copy).update({name: member.value for name, member in read.items()})
        return _snapshot(copy, list(read), *read.values())

    def _of_function(self, function: Any) -> Snapshot:
        """A copy of the function, whose globals, closure and defaults are snapshots too."""
        code_objects = list(_code_objects(function.__code__))
        names = frozenset(name for code in code_objects for name in code.co_names)
        scope = function.__globals__
        read_globals = {name: self.of(scope[name], names) for name in sorted(names) if name in scope}
        closure = [self.of(cell.cell_contents, names) for cell in function.__closure__ or ()]
        defaults = self.of(function.__defaults__)

        copy = FunctionType(
            function.__code__,
            {"__name__": function.__module__, **{name: read.value for name, read in read_globals.items()}},
            function.__name__,
            defaults.value,
            tuple(CellType(cell.value) for cell in closure),
        )
        identity = (list(map(_bytecode, code_objects)), list(read_globals), _TOOLCHAIN, numba.config.BOUNDSCHECK)
        snapshot = _snapshot(copy, identity, *read_globals.values(), *closure, defaults)
        copy.__qualname__ = f"{function.__name__}_{snapshot.digest[:16]}"  # Numba names the cache's files after this.
        return snapshot


def _snapshot(value: Any, identity: object, *parts: Snapshot) -> Snapshot:
    """The snapshot whose digest covers the repr of `identity` and the digests of the parts."""
    digest = hashlib.sha256(repr((identity, [part.digest for part in parts])).encode()).hexdigest()
    return Snapshot(value, digest, all(part.cacheable for part in parts))


def _opaque(value: Any) -> Snapshot:
    """For what cannot be looked into, such as a function under Numba's own decorators. It is not cached on disk."""
    return Snapshot(value, f"object {id(value)}", cacheable=False)


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _bytecode(code: CodeType) -> tuple[Any, ...]:
    """What a code object does, without its file and line numbers."""
    constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
    return code.co_code, code.co_names, code.co_varnames, constants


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
