"""The options of a curve's fit."""

from typing import Annotated

from pydantic import Field

from ..options import Count, Numbers, Options
from .shapes import CurveName


class CurveOptions(Options):
    kind: CurveName
    """The curve's shape."""
    over: str
    """The column with each trial's numeric condition."""
    over_name: str | None = None
    """Its name for readers."""
    over_unit: str = ""
    at: Numbers = ()
    """Further values of it, at which to read the curve."""
    afc: Annotated[int, Field(ge=2, le=1000)] = 2
    """The number of alternatives."""
    diagnostics: Count = 2000
    """Simulations for the goodness-of-fit check; 0 for none."""
