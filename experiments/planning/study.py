"""What simulation studies share: their result, and runs spread over processes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from ...analysis.processes import in_processes
from ...analysis.results import Chart, Table

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class ReproducedValue:
    """One of our values beside the published one."""

    quantity: str
    ours: str
    published: str
    agrees: bool | None
    """`None` where the paper gives no figure."""
    note: str = ""
    """Where the two differ: a reason that the study measured, or nothing."""


@dataclass(frozen=True)
class StudyResult:
    title: str
    description: str
    """What was simulated, and what had to be assumed."""
    findings: Sequence[ReproducedValue]
    charts: Sequence[Chart]
    tables: Sequence[Table] = ()
    answers: Sequence[Table] = ()
    """For the top of its page."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Workers:
    """Where runs are done, and who is told of their progress."""

    jobs: int = -1
    track: Callable[[Iterable, int, str], Iterable] = lambda items, _total, _label: items

    def spread(
        self,
        simulate: Callable[[int, np.random.Generator], Outcome],
        *,
        runs: int,
        chunk: int,
        seed: int | Sequence[int],
        label: str,
    ) -> list[Outcome]:
        """Call `simulate(n, rng)` on chunks that add up to `runs`.

        Chunks and their generators are fixed beforehand, so `jobs` cannot change the result.
        """
        return self.do(chunks(simulate, runs=runs, chunk=chunk, seed=seed), label)

    def do(self, work: Sequence[Callable[[], Outcome]], label: str) -> list[Outcome]:
        done = in_processes(work, self.jobs if len(work) > 1 else 1)
        return list(self.track(done, len(work), label))


def chunks(
    simulate: Callable[[int, np.random.Generator], Outcome],
    *,
    runs: int,
    chunk: int,
    seed: int | Sequence[int],
) -> list[Callable[[], Outcome]]:
    sizes = [min(chunk, runs - start) for start in range(0, runs, chunk)]
    rngs = np.random.default_rng(seed).spawn(len(sizes))
    return [partial(simulate, n, rng) for n, rng in zip(sizes, rngs, strict=True)]
