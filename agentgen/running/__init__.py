"""Cut a town into partitions, draw them on any number of workers, and put the results together."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """Spare a process of our own the collector's passes over the many objects that imports create."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
