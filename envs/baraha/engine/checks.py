"""Checks on plain values that users pass, with messages that name the cause."""

import math
import operator
import re
import secrets
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from baraha.errors import BarahaError, WrongTypeError, quoted

# Control characters, halves of a character, and marks that turn the text after them round.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    try:
        if isinstance(value, bool | np.bool_):
            raise TypeError
        number = operator.index(value)
    except TypeError:
        raise WrongTypeError(f"{name} must be an integer from {low:,} to {high:,}, not {quoted(value)}") from None
    if not low <= number <= high:
        raise BarahaError(f"{name} must be from {low:,} to {high:,}, not {quoted(number)}")
    return number


def real_number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise WrongTypeError(f"{name} must be a number from {low:g} to {high:g}, not {quoted(value)}")
    if not (low <= value <= high and math.isfinite(value)):
        raise BarahaError(f"{name} must be from {low:g} to {high:g}, not {value}")
    return float(value)


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise WrongTypeError(f"{name} must be True or False, not {quoted(value)}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise BarahaError(f"{name} must be one of {', '.join(map(repr, choices))}, not {quoted(value)}")
    return value


def seed_or_random(seed: Any) -> int:
    return secrets.randbits(64) if seed is None else whole_number("seed", seed, 0, 2**64 - 1)


def is_printable(name: str) -> bool:
    """Unlike `str.isprintable`, this allows no-break spaces, and the joiners in emoji and in Thai."""
    return not _UNPRINTABLE.search(name)


def plain_key(key: str) -> str:
    """A key in one spelling, so that `Learning-Rate` is `learning_rate`."""
    return key.strip().lower().replace("-", "_")


def plain_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = {}
    for key, value in table.items():
        if (name := plain_key(key)) in plain:
            raise BarahaError(f"the key {quoted(name)} is given twice")
        plain[name] = value
    return plain


def integer_array(actions: Any, shape: tuple[int, ...], axes: str) -> np.ndarray:
    """A batch of actions. `axes` says what its shape means."""
    try:
        actions = np.asarray(actions)
    except ValueError:
        raise BarahaError(f"actions must have shape {shape} ({axes}), and these are ragged") from None
    if actions.dtype.kind not in "iu":
        raise WrongTypeError(f"actions must have an integer dtype, not {actions.dtype}")
    if actions.shape != shape:
        raise BarahaError(f"actions must have shape {shape} ({axes}), not {actions.shape}")
    return actions
