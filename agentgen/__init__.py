"""Generalise building footprints for smaller map scales."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentgen.cache import provide_kernel_cache

if TYPE_CHECKING:
    from agentgen.api import generalise
    from agentgen.checking import check
    from agentgen.errors import InputError, RunError
    from agentgen.learning.comparing import compare
    from agentgen.learning.revising import revise
    from agentgen.reading import read_town
    from agentgen.result import Result
    from agentgen.specification import Specification

# Imported on first use, so that `agentgen --help` need not wait for GeoPandas and Numba.
_HOMES = {
    "InputError": "agentgen.errors",
    "Result": "agentgen.result",
    "RunError": "agentgen.errors",
    "check": "agentgen.checking",
    "compare": "agentgen.learning.comparing",
    "revise": "agentgen.learning.revising",
    "generalise": "agentgen.api",
    "Specification": "agentgen.specification",
    "read_town": "agentgen.reading",
}
__all__ = [
    "InputError",
    "Result",
    "RunError",
    "Specification",
    "check",
    "compare",
    "generalise",
    "read_town",
    "revise",
]

provide_kernel_cache()


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("agentgen-maps")
    if name not in _HOMES:
        raise AttributeError(f"module 'agentgen' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
