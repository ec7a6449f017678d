"""The options of a mean."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ..errors import InputError
from ..options import Metavar, Numbers, TableOptions


def _two_rising(limits: Numbers) -> Numbers:
    if len(limits) != 2 or limits[0] >= limits[1]:
        raise InputError("within takes the least and the greatest value to keep, such as 0.2,2")
    return limits


class MeansOptions(TableOptions):
    measure: Annotated[str | None, Metavar("NAME")] = None
    """The column to average. Default: value, or else the response time."""
    statistic: Literal["mean", "median"] = "mean"
    """What is taken of each observer's trials."""
    slope: Annotated[str | None, Metavar("NAME")] = None
    """Also give the slope over this numeric column."""
    within: Annotated[Numbers, AfterValidator(_two_rising)] | None = None
    """Leave out, and count, values outside these two limits. A log's times are in ms."""
    answers: Literal["all", "correct", "wrong"] = "all"
    """Average only these trials. Accuracy is still that of all."""
    unit: str = ""
    """The unit of the values, for charts and tables."""
    slope_label: str | None = None
    """The name and unit of the slope's column, for charts and tables."""
    proportion: bool | None = None
    """Take the values, all 0 or 1, as a proportion. Default: if the whole column is like that."""
    period: Annotated[float, Field(gt=0)] | None = None
    """For values on a circle, such as errors of orientation: a whole turn in their own units."""
