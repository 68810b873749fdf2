"""Checks on plain values that users pass, with messages that name the cause."""

import importlib
import math
import operator
import secrets
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from baraha.errors import BarahaError, WrongTypeError


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    try:
        if isinstance(value, bool | np.bool_):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise WrongTypeError(f"{name} must be an integer from {low:,} to {high:,}, not {value!r}") from None
    if not low <= number <= high:
        raise BarahaError(f"{name} must be from {low:,} to {high:,}, not {number}")
    return number


def real_number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise WrongTypeError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    if not (low <= value <= high and math.isfinite(value)):
        raise BarahaError(f"{name} must be from {low:g} to {high:g}, not {value}")
    return float(value)


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise WrongTypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise BarahaError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def seed_or_random(seed: Any) -> int:
    return secrets.randbits(64) if seed is None else whole_number("seed", seed, 0, 2**64 - 1)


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
    except Exception as error:
        raise BarahaError(f"cannot import {spec!r}: {type(error).__name__}: {error}") from error
