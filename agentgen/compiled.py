"""How the engine is compiled with Numba, and where the machine code is kept."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG: Any = numba.config  # Its settings are made at run time.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

CACHE = Path(_CONFIG.CACHE_DIR or platformdirs.user_cache_dir("agentgen"))


def helper(function: Function) -> Function:
    """Mark a function that kernels call. From Python it runs uncompiled."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls with whole arrays, and keep the result for later runs.

    Numba notices edits to a kernel's own file only, so the cache folder is named after every
    module that the kernel can reach.
    """
    sources = "".join(_source(module) for module in sorted(_reachable(function.__module__)))
    folder = CACHE / hashlib.sha256(sources.encode()).hexdigest()[:16]
    usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        _CONFIG.CACHE_DIR = usual


@cache
def _source(module: str) -> str:
    return Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py").read_text("utf-8")


@cache
def _reachable(module: str) -> frozenset[str]:
    imported = re.findall(r"^from (agentgen\.(?:agents|geometry|structure)\.\S+)", _source(module), re.M)
    return frozenset({__name__, module}).union(*map(_reachable, imported))
