"""Checking and parsing the plain values that users pass as arguments, with errors that name the cause."""

import decimal
import math
import operator
import re
import secrets
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from baraha.errors import BarahaError, WrongTypeError, quoted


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


def read_number(text: str) -> int | float | None:
    """A number as people type it, such as `10,000`, `1e6` or `0.5`: an int if it is whole. None if it is no number."""
    text = text.strip()
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", text):  # Any other comma may be a decimal one.
        text = text.replace(",", "")
    try:
        number = decimal.Decimal(text)
    except decimal.InvalidOperation:
        return None
    if not number.is_finite() or number.adjusted() > 30:
        return None
    return int(number) if number == number.to_integral_value() else float(number)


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


def plain_key(key: str) -> str:
    """A key in one spelling, so that `Learning-Rate` is `learning_rate`."""
    return key.strip().lower().replace("-", "_")


def plain_keys(table: Mapping[str, Any], known: Collection[str] = ()) -> dict[str, Any]:
    """The table with plain keys, or with those `known` that they spell."""
    spellings = {plain_key(name): name for name in known}
    plain: dict[str, Any] = {}
    for key, value in table.items():
        name = key if key in known else spellings.get(plain_key(str(key)), plain_key(str(key)))
        if name in plain:
            raise BarahaError(f"the key {quoted(name)} is given twice")
        plain[name] = value
    return plain


def overridden(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """`old | new`, where a new key also replaces an old one in another spelling."""
    respelled = {plain_key(key) for key in new if key not in old}
    return {key: value for key, value in old.items() if plain_key(key) not in respelled} | dict(new)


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
