"""A Sphinx extension that writes the reference from the source, where a page has `<!-- generated: WHAT ... -->`."""

import importlib
import inspect
import json
import pkgutil
import re
from collections.abc import Iterable, Iterator
from typing import Any

import typer.main
from pydantic import BaseModel
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx.util import logging

from baraha.games import make_setup
from baraha_app.cli import app as command_line
from baraha_training.algorithms import find_algorithm
from baraha_training.algorithms.settings import SelfPlaySettings
from promises import surface

_MARKER = re.compile(r"<!-- generated: (\w+)(.*?)-->", re.DOTALL)
# A game for each preset, by what the page calls it.
_PRESETS = {"short decks": "1234-small", "1-2-3 Pass": "123pass"}
_logger = logging.getLogger(__name__)


def module(name: str) -> str:
    """Every public name of a module: its functions, and then its classes."""
    home = importlib.import_module(name)
    functions, others = [], []
    for public in sorted(home.__all__, key=str.lower):
        value = getattr(home, public)
        if inspect.isfunction(value):
            functions += [f".. autofunction:: {name}.{public}{surface.signature(value)}", ""]
            _require_docstring(value)
        elif inspect.isclass(value) and value.__module__.startswith("baraha"):
            made_by_users = surface.has_own_constructor(public, value)
            arguments = surface.signature(value, surface.internal(value)) if made_by_users else ""
            parents = [getattr(home, other) for other in home.__all__ if other != public]
            others += _class(f"{name}.{public}", value, arguments, parents)
    return _as_rst(functions + others)


def returned(*paths: str) -> str:
    """Classes that calls return. What one inherits from an earlier one is not repeated."""
    classes = [pkgutil.resolve_name(path) for path in paths]
    lines = []
    for number, (path, kind) in enumerate(zip(paths, classes, strict=True)):
        lines += _class(path.replace(":", "."), kind, "", classes[:number])
    return _as_rst(lines)


def _class(path: str, kind: type, arguments: str, shown: Iterable[Any]) -> list[str]:
    """A class with its documented public methods, except those that it shares with a parent among `shown`."""
    _require_docstring(kind)
    parents = [other for other in shown if other in kind.__mro__]
    methods = []
    for entry in surface.members(kind):
        name = entry.partition("(")[0]
        member = inspect.getattr_static(kind, name, None)
        is_repeated = any(inspect.getattr_static(parent, name, None) is member for parent in parents)
        if (inspect.isfunction(member) or isinstance(member, property)) and member.__doc__ and not is_repeated:
            methods.append(name)
    members = [f"   :members: {', '.join(methods)}"] if methods else []
    return [f".. autoclass:: {path}{arguments}", *members, ""]


def _require_docstring(value: Any) -> None:
    if not value.__doc__:
        _logger.warning(f"{value.__module__}.{value.__qualname__} is public, and has no docstring")


def _as_rst(lines: list[str]) -> str:
    return "\n".join(["```{eval-rst}", *lines, "```"])


def commands() -> str:
    """Every command, with the text of its `--help`."""
    lines = []
    for name, command in typer.main.get_command(command_line).commands.items():
        context = command.context_class(command, info_name=f"baraha {name}")
        usage = " ".join(command.collect_usage_pieces(context))
        lines += [f"## baraha {name}", "", "```text", f"baraha {name} {usage}", "```", ""]
        lines += [_flags_as_code(command.help), ""]
        for parameter in command.params:
            if record := parameter.get_help_record(context):
                lines += [f"`{record[0]}`", f": {_flags_as_code(record[1])}", ""]
    return "\n".join(lines)


def _flags_as_code(text: str) -> str:
    """Outside code, Sphinx would turn a flag's `--` into a dash."""
    return re.sub(r"--[\w-]+", r"`\g<0>`", text)


def keys(path: str) -> str:
    """The keys of a TOML file, from the Pydantic model that checks it."""
    model = pkgutil.resolve_name(path)
    lines = []
    for name, field in model.model_fields.items():
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        shown = " (required)" if field.is_required() else "" if default in (None, {}) else f" = `{_as_toml(default)}`"
        lines += [f"`{name}`{shown}", f": {_meaning(model, name)}", ""]
    return "\n".join(lines)


def settings(algorithm: str = "") -> str:
    """The settings that `SelfPlay` has, or those that an algorithm adds to its base's or gives other defaults."""
    model = find_algorithm(algorithm).Settings if algorithm else SelfPlaySettings
    shared = _defaults(model.__base__) if algorithm and issubclass(model, SelfPlaySettings) else {}
    lines = []
    for name, default in _defaults(model).items():
        if default != shared.get(name):
            lines += [f"`{name}` = {default}", f": {_meaning(model, name)}", ""]
    return "\n".join(lines)


def _defaults(model: Any) -> dict[str, str]:
    """Each setting's default in words, with any other value that a preset gives it."""
    presets = {title: model.preset_for(make_setup(game)) for title, game in _PRESETS.items()}
    defaults = {}
    for name, value in model().model_dump().items():
        others = [f"{title}: `{_as_toml(preset[name])}`" for title, preset in presets.items() if name in preset]
        defaults[name] = f"`{_as_toml(value)}`" + (f" ({'; '.join(others)})" if others else "")
    return defaults


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_as_toml(entry)}" for key, entry in value.items()) + " }"
    return json.dumps(value)


def _meaning(model: type[BaseModel], name: str) -> str:
    """The `#:` comment above a field, in the class that declares it."""
    owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
    comment = ModuleAnalyzer.for_module(owner.__module__).find_attr_docs().get((owner.__qualname__, name))
    if not comment:
        _logger.warning(f"{owner.__qualname__}.{name} has no `#:` comment for the manual")
    return " ".join(comment or []).strip()


def _fill_in(app: Sphinx, page: str, source: list[str]) -> None:
    writers = {writer.__name__: writer for writer in (module, returned, commands, keys, settings)}
    source[0] = _MARKER.sub(lambda marker: writers[marker[1]](*marker[2].split()), source[0])


def _hide_constructor(
    app: Sphinx, what: str, name: str, value: Any, options: Any, signature: str | None, returns: str | None
) -> tuple[str, None] | None:
    """Users are given some classes and never make them, so how those are made is not shown."""
    if what != "class" or not signature:
        return None
    home, _, public = name.rpartition(".")
    if home in surface.MODULES and surface.has_own_constructor(public, value):
        return None
    return "", None


def _drop_internal_attributes(app: Sphinx, what: str, name: str, value: Any, options: Any, lines: list[str]) -> None:
    if what == "class":
        lines[:] = _without_entries(lines, surface.internal(value))


def _without_entries(lines: list[str], names: set[str]) -> Iterator[str]:
    """A docstring's lines, less the entries `name: ...` and their more deeply indented continuations."""
    is_dropped = False
    for line in lines:
        if not line.startswith(" " * 8):
            is_dropped = line.partition(":")[0].strip() in names
        if not is_dropped:
            yield line


def setup(app: Sphinx) -> None:
    app.connect("source-read", _fill_in)
    app.connect("autodoc-process-signature", _hide_constructor)
    app.connect("autodoc-process-docstring", _drop_internal_attributes, priority=400)  # before Napoleon reads them
