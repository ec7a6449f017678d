"""Timing and peak memory of a call or of a whole process."""

from __future__ import annotations

import os
import subprocess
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
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        costs.append(Cost(time.perf_counter() - start, usage.ru_maxrss / 1e3))
    return min(costs, key=lambda cost: cost.seconds)
