"""Make sure that Numba has somewhere to keep compiled kernels, which it refuses to do without."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs


def provide_kernel_cache() -> None:
    """Use a private temporary folder if neither the installation nor the user's cache can be written.

    This is the lot of many containers. Call it before Numba is imported.
    """
    places = Path(__file__).parent, platformdirs.user_cache_path("agentgen")
    if not os.environ.get("NUMBA_CACHE_DIR") and not any(map(_can_write, places)):
        os.environ["NUMBA_CACHE_DIR"] = folder = tempfile.mkdtemp(prefix="agentgen-kernels-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


def _can_write(folder: Path) -> bool:
    return os.access(next(path for path in (folder, *folder.parents) if os.path.exists(path)), os.W_OK)
