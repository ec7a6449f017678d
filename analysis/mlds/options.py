"""The options of a difference scale."""

from typing import Annotated, Literal

from pydantic import Field

from ..options import Numbers, TableOptions, none_or


class MldsOptions(TableOptions):
    method: Literal["bayes", "ml"] = "bayes"
    """bayes allows for lapses. ml is the plain fit of R's MLDS, with a bootstrap."""
    in_order: bool = False
    """Each row is the trial after the one above, so allow for a bias towards the last answer."""
    standards: Numbers | None = None
    """Give thresholds at these levels. Default: up to six of the inner tested levels."""
    dprimes: Numbers = (0.5, 1, 2)
    """Give thresholds at these d′, on both sides. If one is negative, all count as signed."""
    link: Literal["probit", "logit", "cauchit"] = "probit"
    """Only probit gives a d′ scale and thresholds."""
    factor: Annotated[float, Field(gt=0)] = 2.0
    """d′ per unit of scale. It is 2 for four independent sensory draws a trial."""
    scale_interval: Literal["bca", "percentile"] = "bca"
    """For ml: how the scale's intervals come from the bootstrap."""
    threshold_interval: Literal["inversion", "bca", "percentile"] = "inversion"
    """For ml: how the thresholds' intervals are found."""
    bootstrap: Annotated[int, none_or(40, 200_000)] | None = None
    """For ml: bootstrap draws; 0 for none. Default: 10,000, or 2,000 for a large design."""
    diagnostics: Annotated[int, none_or(20, 20_000)] | None = None
    """Simulations for the checks of the fit; 0 for none. Default: 500, or 1,000 for ml."""
    no_power_scale: bool = False
    """Leave out the fit of a power scale."""
