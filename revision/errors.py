"""The errors that callers may want to catch."""


class RevisionError(ValueError):
    """A rule base, a tree file or a sample cannot be used. The message names the cause."""


class MissingStateError(RevisionError):
    """A replay needs a state that is not logged, and there is no problem to compute it from."""
