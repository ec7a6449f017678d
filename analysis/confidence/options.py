"""The options of a fit to confidence ratings."""

from typing import Annotated, Literal

from pydantic import Field

from ..options import TableOptions


class ConfidenceOptions(TableOptions):
    method: Literal["bayes", "ml"] = "bayes"
    """The posterior, or maximum likelihood, which pads the counts if any is 0."""
    ratings: Annotated[int, Field(ge=2, le=9)] | None = None
    """How many ratings the scale has, from 1. It decides the padding of maximum likelihood. By
    default, the highest in the table."""
    diagnostics: Annotated[int, Field(ge=0, le=100_000)] = 500
    """Simulations for the check of the fit; 0 for none."""
