"""Fingerprints: a result is reused only if everything that decided it has the same one, its code included."""

import ast
import dis
import functools
import hashlib
import importlib.machinery
import importlib.metadata
import importlib.util
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import baraha_training

_TRAINING = baraha_training.__name__
# The game's version stands for the engine and the rules, since neither may change what a seed deals or pays.
_NOT_FOLLOWED = {"__main__", "baraha", "baraha_app", "baraha_checkpoints", *sys.stdlib_module_names}


def fingerprint(*parts: object) -> str:
    """24 hexadecimal digits for plain values. A `Path` among them stands for its file's bytes."""
    text = json.dumps(parts, sort_keys=True, default=content_hash)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def content_hash(content: bytes | Path) -> str:
    """The SHA-256 of some bytes, or of a file."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Source:
    """The code that some classes, functions or objects run.

    Attributes:
        fingerprint: Of all of it, with the versions of the installed libraries that it imports.
        modules: The hash of each module's file, by name. A worker checks that it has the same ones.
        to_send: The user's own top-level files and packages that are not installed, which a cluster lacks.
    """

    fingerprint: str = ""
    modules: Mapping[str, str] = field(default_factory=dict)
    to_send: frozenset[Path] = frozenset()

    def __or__(self, other: "Source") -> "Source":
        both = fingerprint(self.fingerprint, other.fingerprint)
        return Source(both, {**self.modules, **other.modules}, self.to_send | other.to_send)


def source_of(objects: Iterable[object] = (), modules: Iterable[str] = ()) -> Source:
    """The source of these objects and modules, and of all that they import, even inside a function.

    A class from a script, a notebook or a function has no module of its own. It is known by its compiled methods,
    and by the global variables and closures that they read.
    """
    objects, modules = list(objects), list(modules)
    if not (objects or modules):
        return Source()
    homes = [getattr(value, "__module__", None) or type(value).__module__ for value in objects]
    search = _Search(own_packages={_top(name) for name in [*homes, *modules]})
    described = [search.describe(value) for value in objects]
    for name in modules:
        search.follow(name)
    return Source(fingerprint(described, search.modules, search.libraries), search.modules, frozenset(search.to_send))


def module_hash(name: str) -> str | None:
    """The hash of the file that importing this module would run, with any system's line ends. Nothing is imported."""
    path = _module_file(name)
    return None if path is None else content_hash(path.read_bytes().replace(b"\r\n", b"\n"))


class _Search:
    """Gathers modules. An installed package counts by its version alone, unless it is among `own_packages`."""

    def __init__(self, own_packages: set[str]) -> None:
        self.modules: dict[str, str] = {}
        self.libraries: dict[str, list[str]] = {}
        self.to_send: set[Path] = set()
        self._own_packages = {_TRAINING, *own_packages}
        self._followed: set[str] = set()
        self._described: dict[int, tuple[int, object]] = {}  # Holding an object keeps its id from being used again.

    def follow(self, name: str) -> None:
        """Take in a module, the packages that hold it, and what they import. A name that is no module is ignored."""
        top = _top(name)
        if name in self._followed or top in _NOT_FOLLOWED or name == _TRAINING:
            return
        self._followed.add(name)
        places = _places_of(top)
        installed = any({"site-packages", "dist-packages"} & set(place.parts) for place in places)
        if installed and top not in self._own_packages:
            self.libraries[top] = _versions_of(top)
            return
        if top != _TRAINING and not installed:
            self.to_send.update(places)
        package, _, attribute = name.rpartition(".")
        if package:
            self.follow(package)
        if package == _TRAINING and attribute in baraha_training.__all__:  # These names load on first use.
            self.follow(getattr(baraha_training, attribute).__module__)
        elif path := _module_file(name):
            self.modules[name] = str(module_hash(name))
            for imported in [*_imports_in_file(name, path), *_modules_in_globals(name)]:
                self.follow(imported)

    def describe(self, value: Any) -> object:
        """Plain values that differ if the object would act differently, and are the same in every process."""
        if value is None or type(value) in (bool, int, float, str, bytes):
            return value
        if type(value) in (list, tuple):
            return [self.describe(item) for item in value]
        if type(value) in (set, frozenset):
            return [self.describe(item) for item in sorted(value, key=repr)]
        if isinstance(value, ModuleType):
            self.follow(value.__name__)
            return value.__name__
        if _is_importable(value):
            self.follow(value.__module__)
            return f"{value.__module__}:{value.__qualname__}"
        if id(value) in self._described:
            return ["described before", self._described[id(value)][0]]
        self._described[id(value)] = len(self._described), value
        return self.describe(self._parts_of(value))

    def _parts_of(self, value: Any) -> object:
        """What makes up an object that cannot be imported by name."""
        if isinstance(value, type):
            return value.__qualname__, value.__bases__, [item for item in vars(value).items() if _is_written(*item)]
        if isinstance(value, FunctionType):
            read = [name for name in self._globals_named_in(value.__code__) if name in value.__globals__]
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = value.__defaults__, value.__kwdefaults__
            return value.__code__, defaults, closure, [(name, value.__globals__[name]) for name in read]
        if isinstance(value, CodeType):  # Without its file and line numbers, which a notebook keeps changing.
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, property):
            return value.fget, value.fset
        if hasattr(value, "__wrapped__"):  # A class method, a cached function, or one that Numba compiles.
            return type(value), value.__wrapped__
        if type(value).__module__.startswith("torch") and hasattr(value, "tolist"):  # Its pickle holds an address.
            return value.tolist()
        if isinstance(value, Mapping):
            return type(value), list(value.items())
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # Such as a lock or an open file, which hold nothing to compare.
            return type(value)
        return reduced if isinstance(reduced, str) else [_listed(part) for part in reduced]

    def _globals_named_in(self, code: CodeType) -> Iterator[str]:
        """The global variables that a function reads. What it imports is followed on the way."""
        module = ""
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield instruction.argval
            elif instruction.opname == "IMPORT_NAME":
                module = instruction.argval
                self.follow(module)
            elif instruction.opname == "IMPORT_FROM":
                self.follow(f"{module}.{instruction.argval}")
            elif isinstance(instruction.argval, CodeType):
                yield from self._globals_named_in(instruction.argval)


def _listed(part: object) -> object:
    return list(part) if isinstance(part, Iterator) else part


def _is_written(name: str, value: object) -> bool:
    """Whether a class's attribute is its author's, and not the bookkeeping of Python or of Pydantic."""
    return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))


def _is_importable(value: Any) -> bool:
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)) or module == "__main__":
        return False
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is value or (isinstance(value, type) and module == "builtins")


def _top(name: str) -> str:
    return name.partition(".")[0]


def _places_of(top: str) -> list[Path]:
    """A top-level module's file, or a package's folders."""
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if spec.submodule_search_locations is not None:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(str(spec.origin))] if spec.has_location else []


def _module_file(name: str) -> Path | None:
    top, *inner = name.split(".")
    for place in _places_of(top):
        path = place.joinpath(*inner)
        beside = [Path(f"{path}{suffix}") for suffix in importlib.machinery.all_suffixes()]
        for candidate in [path / "__init__.py", *(beside if inner else [path])]:
            if candidate.is_file():
                return candidate
    return None


def _imports_in_file(name: str, path: Path) -> list[str]:
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    return _imports_in(path.read_bytes(), package) if path.suffix == ".py" else []


@functools.lru_cache(512)
def _imports_in(text: bytes, package: str) -> list[str]:
    """Every module that the text may import. In `from a import b`, `b` may be a module too."""
    try:
        tree = ast.parse(text)
    except SyntaxError:  # It is the import's to report, if it ever happens.
        return []
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
            module = ".".join(filter(None, [*parents, node.module]))
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


def _modules_in_globals(name: str) -> list[str]:
    """What a user's loaded module holds, which shows an import that was made by `importlib`."""
    if name not in sys.modules or _top(name) == _TRAINING:
        return []
    found = []
    for value in list(vars(sys.modules[name]).values()):
        if isinstance(value, type | FunctionType):
            found.append(value.__module__)
        # A package gains an attribute whenever anybody imports a module of it.
        elif isinstance(value, ModuleType) and not value.__name__.startswith(f"{name}."):
            found.append(value.__name__)
    return list(filter(None, found))


@functools.cache
def _versions_of(top: str) -> list[str]:
    try:
        return [importlib.metadata.version(top)]
    except importlib.metadata.PackageNotFoundError:  # It is installed under another name, which is slow to find.
        names = importlib.metadata.packages_distributions().get(top, [])
        return sorted(map(importlib.metadata.version, names))
