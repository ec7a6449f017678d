"""What yes/no and rating blocks share: one presentation, of a signal or of noise."""

from __future__ import annotations

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from ..config.mistakes import Mistake
from ..design.conditions import Variant
from ..design.levels import Levels, as_logged
from ..design.paths import STIMULUS
from ..observer import ModelObserver
from .block import Block, Row
from .shown_settings import check_levels

Probability = Annotated[float, Field(ge=0.01, le=0.99)]


class OnePresentationBlock(Block):
    mark_intervals: bool = True
    """Brackets around the presentation, so that a blank one can be told."""
    blank_level: float = 0.0
    """The linear level of a noise trial."""
    levels: Levels
    """The signal's levels."""
    signal_probability: Probability = 0.5
    """The share of trials that have a signal. It is exact, to the nearest trial."""

    @field_validator("levels")
    @classmethod
    def _signals(cls, levels: list[float], info: ValidationInfo) -> list[float]:
        check_levels(levels, info.data)
        blank = info.data.get("blank_level", 0.0)
        if blank in [as_logged(x, info.data.get("level_scale", "linear")) for x in levels]:
            raise ValueError(f"{blank:g} is the level of noise trials; list signals only")
        return levels

    @model_validator(mode="after")
    def _noise_trials_have_a_level(self) -> Self:
        owner, _ = self.setup.split(self.varied_paths[0])
        if owner != STIMULUS and "blank_level" not in self.model_fields_set:
            raise Mistake(
                f"noise trials would have {self.varied_paths[0]} at 0. If that is meant, write "
                "`blank_level`; if they should lack the stimulus, put this path in `conditions`",
                "vary",
            )
        return self

    def unused(self) -> dict[str, str]:
        return super().unused() | {"adaptive.per_order": "a trial has one presentation"}

    def presentation(self, variant: Variant) -> dict[str, Any]:
        return super().presentation(variant) | self.model_dump(
            include={"blank_level", "mark_intervals"}
        )

    def signals(self, repeats: int) -> list[Row]:
        return [{"level": self.logged(level)} for level in self.levels] * repeats

    def with_noise(self, signals: list[Row], probability: float, name: str) -> list[Row]:
        noise = [{"level": self.blank_level, "signal": 0}] * noise_count(len(signals), probability)
        rows = [{**row, "signal": 1} for row in signals] + noise
        return [row | {"criterion_block": name} for row in rows]

    def as_observed(self, observer: ModelObserver) -> ModelObserver:
        return observer.around(self.blank_level) if self.detects_a_decrement else observer

    def typical_dprime(self, observer: ModelObserver) -> float:
        """What a model observer expects of a signal, when it sets its criteria."""
        effects = observer.scale([self.logged(level) for level in self.levels])
        excess = np.median(effects) - observer.scale(self.blank_level)
        return float(np.clip(excess / observer.sd(self.blank_level), 0.5, 3))


def noise_count(signals: int, probability: float) -> int:
    return max(round(signals * (1 - probability) / probability), 1)
