"""Between d′, the area under the ROC and the proportion correct in forced choice."""

from ..numerics.dprime import (
    area_from_dprime,
    dprime_from_area,
    dprime_from_proportion_correct,
    proportion_correct_from_dprime,
)

__all__ = [
    "area_from_dprime",
    "dprime_from_area",
    "dprime_from_proportion_correct",
    "proportion_correct_from_dprime",
]
