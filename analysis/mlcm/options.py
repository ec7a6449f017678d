"""The options of conjoint measurement."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from ..errors import InputError
from ..options import Metavar, TableOptions, none_or


def _names(given: Any) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    names = [name.strip() for text in texts for name in str(text).split(",")]
    if len(names) not in (2, 3) or len({name.casefold() for name in names} - {""}) < len(names):
        raise InputError(f"dimensions must be two or three different names, such as G,B: {given}")
    return names


class MlcmOptions(TableOptions):
    dimensions: Annotated[Sequence[str], BeforeValidator(_names), Metavar("A,B")] | None = None
    """Two or three names. G,B stands for the columns G1, G2, B1 and B2. A log needs none."""
    judged: Annotated[str, Metavar("NAME")] | None = None
    """The dimension that the observer judged, if it is one. Its scale must then rise."""
    method: Literal["bayes", "ml"] = "bayes"
    """bayes allows for lapses. ml is the plain fit of R's MLCM, with a bootstrap."""
    in_order: bool = False
    """Each row is the trial after the one above, so allow for a bias towards the last answer."""
    link: Literal["probit", "logit", "cauchit"] = "probit"
    """The distribution of the decision noise."""
    bootstrap: Annotated[int, none_or(40, 200_000)] | None = None
    """For ml: bootstrap draws; 0 for none. Default: 10,000, or 1,000 for a large design."""
    scale_interval: Literal["bca", "percentile"] = "bca"
    """For ml: how the intervals come from the bootstrap."""
    diagnostics: Annotated[int, none_or(20, 20_000)] = 500
    """For bayes: simulations for the checks of the fit; 0 for none."""
    additive_only: bool = False
    """Leave out the full model, which has a value for every stimulus and takes longest."""
