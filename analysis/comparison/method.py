"""When reports compare MLDS with 2-IFC."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..contract import Presentations
from ..jobs import Fit, FitKind, Job, fitted, on_one_stimulus
from ..mlds.method import SCALE
from ..psychometric.method import DISCRIMINATION
from ..results import Result


def _compare(scale: Any, discrimination: Any) -> Result:
    from .thresholds import compare_thresholds

    return compare_thresholds(scale, discrimination)


THRESHOLDS = FitKind(
    "threshold-comparison", "MLDS against 2-IFC", "comparison", _compare, comparison=True
)


def plan_threshold_comparisons(fits: Sequence[Fit], _: Presentations) -> Iterator[Job]:
    pairs = on_one_stimulus(fitted(fits, SCALE), fitted(fits, DISCRIMINATION))
    for pool, fit, other, its in pairs:
        yield pool.comparison(THRESHOLDS, other, partial(_compare, fit.result, its.result))
