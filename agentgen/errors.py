"""The errors that callers may want to catch."""


class InputError(ValueError):
    """The user's data or settings cannot be used. The message names the cause and the mend."""


class RunError(RuntimeError):
    """The machine let a job down, as with a full disk or a dead worker. No output was changed."""
