"""Games, bots and algorithms from outside the package, which users name as `module:attribute`."""

import importlib
import operator
import sys
from pathlib import Path
from typing import Any

from baraha.errors import BarahaError


def plain_name(spec: str) -> str:
    """The name of a game or an algorithm in one spelling. Letter case matters only in `module:attribute`."""
    return spec.strip() if names_an_object(spec.strip()) else spec.strip().lower()


def names_an_object(spec: str) -> bool:
    """Whether `spec` reads as `module:attribute`."""
    module, _, attribute = spec.partition(":")
    return all(part.isidentifier() for part in [*module.split("."), *attribute.split(".")])


def import_object(spec: str) -> Any:
    """Import `module:attribute`, looking in the current folder too, as `python -m` does."""
    module, _, attribute = spec.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return operator.attrgetter(attribute)(importlib.import_module(module))
    except (Exception, SystemExit) as error:
        raise BarahaError(f"cannot import {spec!r}: {type(error).__name__}: {error}") from error
