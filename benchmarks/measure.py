"""Timing and peak memory of a call or of a whole process."""

from __future__ import annotations

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float | None = None


@dataclass(frozen=True)
class Row:
    """One line of the benchmark table. A topic module's `rows()` yields these."""

    feature: str
    interface: str
    """"Python", "command" or "session"."""
    size: str
    ours: Cost
    peer_name: str = ""
    peer: Cost | None = None
    target: float | None = None
    """The least acceptable ratio of the peer's time to ours."""


def of_call(call: Callable[[], object], repeats: int = 3, memory: bool = True) -> Cost:
    """The best of some timings, and the peak allocation of one more, traced, call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    if not memory:
        return Cost(min(times))
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Cost(min(times), peak / 1e6)


def of_process(command: Sequence[object], repeats: int = 3) -> Cost:
    """The best wall time of a command, and its peak resident memory (Linux units)."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    runs = (subprocess.check_output(launcher, text=True).split() for _ in range(repeats))
    return min((Cost(*map(float, run)) for run in runs), key=lambda cost: cost.seconds)


# A child starts with its parent's peak memory, so the parent has to be a small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""
