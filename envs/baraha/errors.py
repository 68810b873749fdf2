"""The errors that bad input raises."""


class BarahaError(ValueError):
    """A mistake in what the caller gave. The message names the cause, and nothing has changed."""


class WrongTypeError(BarahaError, TypeError):
    """A value of the wrong type, or an unknown keyword."""


class IllegalActionError(BarahaError):
    """An action that exists but that the mask does not allow."""
