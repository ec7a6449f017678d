"""The options of a fit to settings."""

from typing import Annotated, Literal

from pydantic import Field

from ..options import Numbers, TableOptions


class SettingsOptions(TableOptions):
    method: Literal["bayes", "ml"] = "bayes"
    """The posterior, or maximum likelihood."""
    period: Annotated[float, Field(gt=0)] | None = None
    """For settings on a circle: a whole turn in their own units, such as 180 for orientation."""
    range: Numbers | None = None
    """The least and the greatest possible setting. By default, those that were made."""
    step: Annotated[float, Field(gt=0)] | None = None
    """Between possible settings. By default, the least distance between two that were made."""
    scale: Literal["linear", "log10"] = "linear"
    """With log10, the bias and the SD are those of the settings' logarithms."""
    level_kind: Literal["same", "other"] = "same"
    """Whether the level is the same kind of quantity as the setting. If it is another, the fit
    gives the mean setting at each level."""
    setting_label: str = ""
    """The name and unit of settings of another kind than the level, such as "Size (deg)"."""
