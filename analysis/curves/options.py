"""The options of a curve's fit."""

from typing import Annotated, Literal

from pydantic import Field

from ..options import Count, Metavar, Numbers, TableOptions

CurveName = Literal["contrast-sensitivity", "dipper", "ellipse", "equivalent-noise", "power-law"]


class CurveOptions(TableOptions):
    kind: CurveName
    """The curve's shape."""
    over: Annotated[str, Metavar("NAME")]
    """The column with each trial's numeric condition."""
    over_name: str | None = None
    """Its name for readers."""
    over_unit: str = ""
    """Its unit."""
    at: Numbers = ()
    """Further values of it, at which to read the curve."""
    afc: Annotated[int, Field(ge=2, le=1000)] = 2
    """The number of alternatives."""
    equal_asymptotes: bool = False
    """The answers are less or more, with `correct` for more. The curve is then that of the JND."""
    log_levels: bool = False
    """With equal asymptotes: fit on the logarithm of the level."""
    diagnostics: Count = 2000
    """Simulations for the goodness-of-fit check; 0 for none."""
