"""Extract, from samples of several fitness functions, a binary encoding of their search space.

After Márk Jelasity, "Towards Automatic Domain Knowledge Extraction for Evolutionary Heuristics" (2000).

>>> import encoding
>>> found = encoding.extract(encoding.make_domain("counting", bits=8), max_concepts=1)
>>> round(found.concepts[0].gain, 2)
0.36
"""

from importlib import import_module
from typing import Any

from encoding.errors import EmptyCodeError, EncodingError

# Imported on first use, so that catching an error does not cost the import of Numba.
_HOMES = {
    "Domain": "domains",
    "Encoding": "codes",
    "NaturalEncoding": "genetic",
    "Samples": "samples",
    "Space": "space",
    "evolve": "genetic",
    "extract": "construction",
    "influence": "variables",
    "load": "storage",
    "make_domain": "domains",
    "plot_gains": "plot",
    "race": "genetic",
    "read_table": "table",
    "save": "storage",
}
__all__ = ["EmptyCodeError", "EncodingError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
