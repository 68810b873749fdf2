"""The errors that bad input raises."""

_LONGEST_QUOTE = 120


class BarahaError(ValueError):
    """A mistake in what the caller gave. The message names the cause, and nothing has changed."""


class WrongTypeError(BarahaError, TypeError):
    """A value of the wrong type, or an unknown keyword."""


class IllegalActionError(BarahaError):
    """An action that exists but that the mask does not allow."""


def quoted(value: object) -> str:
    """A user's value for a message, cut short if it is long."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # thousands of digits, or of brackets
        return f"a huge {type(value).__name__}"
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 20]}...{text[-17:]}"
