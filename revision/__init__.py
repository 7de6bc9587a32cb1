"""Rule-guided tree search, and the revision of its rules (Taillandier 2009). Knows no geometry."""

from revision.errors import RevisionError

__all__ = ["RevisionError"]
