"""Work that is spread over the computer's cores."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")
GARBAGE_THRESHOLD = 50_000
"""For a process of our own. With Python's 700, searching the libraries' objects for garbage takes
a fifth of a short command's time."""


def in_processes(work: Iterable[Callable[[], Outcome]], jobs: int) -> Iterator[Outcome]:
    """Each outcome in order, as soon as it is known. With -1 `jobs`, there is one for each core."""
    from joblib import Parallel, delayed

    start = {"initializer": gc.set_threshold, "initargs": (GARBAGE_THRESHOLD,)}
    parallel: Any = Parallel(jobs, "loky", return_as="generator", **start)
    return parallel(delayed(task)() for task in work)
