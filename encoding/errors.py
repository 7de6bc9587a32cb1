"""The errors that callers may want to catch."""


class EncodingError(ValueError):
    """The data or settings cannot be used. The message names the cause."""


class EmptyCodeError(EncodingError):
    """No solution has the code that was asked for."""
