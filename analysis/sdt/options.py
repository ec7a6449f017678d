"""The options of a signal detection analysis."""

from typing import Literal

from ..options import Count, TableOptions


class SdtOptions(TableOptions):
    method: Literal["bayes", "ml"] = "bayes"
    """For ratings: the posterior, which allows for lapses, or maximum likelihood with none."""
    blank_level: float | None = None
    """The level of the noise trials, from which yes/no thresholds are measured. Default: theirs in
    the table if it lies from 0 to the lowest signal, and otherwise 0."""
    diagnostics: Count = 500
    """Simulations for the goodness-of-fit checks; 0 for none."""
