"""The options of psychometric and discrimination fits."""

from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field

from ..options import Count, Metavar, Numbers, Options, TableOptions


class PsychometricOptions(TableOptions):
    afc: Annotated[int, Field(ge=2, le=1000)] | None = None
    """Forced choice among N alternatives."""
    yes_no: bool = False
    """The lower asymptote is free."""
    equal_asymptotes: bool = False
    """For comparisons with a standard."""
    discrimination: Literal["joint", "separate"] | None = None
    """Fit 2-IFC discrimination around the column standard: one model for all, or a function on
    each side of each standard. Default: joint in psybooth's own logs."""
    sigmoid: str = "normal"
    """normal, weibull, log-normal, logistic, gumbel, reversed-gumbel or student-t. In the default
    fit, levels in equal ratios get log-normal unless one is given."""
    direction: Literal["auto", "rising", "falling"] = "auto"
    """Whether the responses rise or fall with the level."""
    method: Literal["bayes", "psignifit", "ml"] = "bayes"
    """The default posterior, psignifit 4's model, or maximum likelihood."""
    in_order: bool = False
    """Each row is the trial after the one above, so allow for a bias towards the last answer."""
    fixed: Annotated[Mapping[str, float] | None, Metavar("NAME=X")] = None
    """Hold threshold, width, lapse, guess, overdispersion, interval_bias or previous_bias."""
    percent_correct: Numbers | None = None
    """Give thresholds at these percentages. Default: 75 in forced choice."""
    dprimes: Numbers | None = None
    """Give thresholds at these d′. Default: 1 in forced choice."""
    level_range: Annotated[Numbers | None, Metavar("LOW,HIGH")] = None
    """The range that sets the priors. Default: the tested range."""
    bootstrap: Count = 2000
    """Bootstrap draws of a maximum-likelihood fit; 0 for none."""
    diagnostics: Count = 500
    """Simulations for the goodness-of-fit check; 0 for none."""


class DiscriminationOptions(Options):
    dprimes: Numbers = (0.5, 1, 2)
    """Give thresholds at these d′, on each side of each standard."""
    separate: bool = False
    """Fit a function to each side of each standard, in place of one model for all."""
    sigmoid: str | None = None
    """Fit separately, with this sigmoid in place of the Weibull."""
    in_order: bool = False
    """Each row is the trial after the one above, so allow for a bias towards the last answer."""
    diagnostics: Count = 500
    """Simulations for the goodness-of-fit check; 0 for none."""
