"""The errors that bad input raises, and users' text made safe to show."""

import inspect
import re
import warnings

_LONGEST_QUOTE = 120
# Control characters, halves of a character, and marks that turn the text after them round.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


class BarahaError(ValueError):
    """The `ValueError` that bad input raises. Its message names the cause, and the call has changed nothing."""

    def __str__(self) -> str:
        return printable(super().__str__())


class WrongTypeError(BarahaError, TypeError):
    """A value of the wrong type, or an unknown keyword."""


class IllegalActionError(BarahaError):
    """An action that exists but that the mask does not allow."""


class ActionTextError(BarahaError):
    """A text that names no action."""


def printable(text: str) -> str:
    """The text with escapes such as `\\x1b` in place of what could steer a terminal.

    Unlike `str.isprintable`, this allows no-break spaces, and the joiners in emoji and in Thai.
    """
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def warn(message: str) -> None:
    """Give a warning at the nearest line that is the user's own."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith("baraha"):
        level, frame = level + 1, frame.f_back
    warnings.warn(printable(message), stacklevel=level)


def quoted(value: object) -> str:
    """A user's value for a message, cut short if it is long."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # thousands of digits, or of brackets
        return f"a huge {type(value).__name__}"
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 20]}...{text[-17:]}"
