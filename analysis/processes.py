"""Work that is spread over the computer's cores."""

from __future__ import annotations

import gc
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")
GARBAGE_THRESHOLD = 50_000
"""For a process of our own. With Python's 700, searching the libraries' objects for garbage takes
a fifth of a short command's time."""


def in_processes(work: Iterable[Callable[[], Outcome]], jobs: int) -> Iterator[Outcome]:
    """Each outcome in order, as soon as it is known. With -1 `jobs`, there is one for each core."""
    from joblib import Parallel, delayed

    start = {"initializer": begin_worker, "initargs": (os.getpid(),)}
    parallel: Any = Parallel(jobs, "loky", return_as="generator", **start)
    return parallel(delayed(task)() for task in work)


def begin_worker(parent: int) -> None:
    """Run first in each process that we start. It then ends when `parent` does, even if killed."""
    gc.set_threshold(GARBAGE_THRESHOLD)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)
