"""The two fits of one observer, and what was found by comparing them."""

from __future__ import annotations

from dataclasses import dataclass

from ..mlds.result import MldsResult
from ..psychometric.discrimination.pairs import Pairs
from ..psychometric.discrimination.result import DiscriminationResult
from .agreement import ThresholdPair
from .factor import Factor


@dataclass(frozen=True, repr=False, eq=False)
class Compared:
    pairs: list[ThresholdPair]
    factor: Factor
    counts: Pairs
    """The 2-IFC trials behind the factor."""
    mlds: MldsResult
    discrimination: DiscriminationResult
    warnings: list[str]

    @property
    def compared(self) -> list[ThresholdPair]:
        return [pair for pair in self.pairs if pair.agrees is not None]
