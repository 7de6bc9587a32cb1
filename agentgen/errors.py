"""The errors that callers may want to catch."""


class InputError(ValueError):
    """The user's data or settings cannot be used. The message names the cause and the mend."""
