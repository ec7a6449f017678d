"""What yes/no and rating blocks share: one presentation, of a signal or of noise."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from ..levels import Levels, as_logged
from ..observer import ModelObserver
from ..timeline import Shown
from ..trial import Row, Variant
from .block import Block, check_levels, stimuli_in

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
        check_levels(levels, stimuli_in(info.data), info.data)
        blank = info.data.get("blank_level", 0.0)
        for stimulus in stimuli_in(info.data):
            stimulus.check_level(blank)
        if blank in [as_logged(x, info.data.get("level_scale", "linear")) for x in levels]:
            raise ValueError(f"{blank:g} is the level of noise trials; list signals only")
        return levels

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Shown, ...]]:
        return [self.side_by_side([variant.test], [fields["level"]], [0])]

    def marks_intervals(self) -> bool:
        return self.mark_intervals

    def presentation(self) -> dict[str, Any]:
        return super().presentation() | self.model_dump(include={"blank_level", "mark_intervals"})

    def signals(self, repeats: int) -> list[Row]:
        return [{"level": self.logged(level)} for level in self.levels] * repeats

    def with_noise(self, signals: list[Row], probability: float, name: str) -> list[Row]:
        noise = [{"level": self.blank_level, "signal": 0}] * noise_count(len(signals), probability)
        rows = [{**row, "signal": 1} for row in signals] + noise
        return [row | {"criterion_block": name} for row in rows]

    def typical_dprime(self, observer: ModelObserver) -> float:
        """What a model observer expects of a signal, when it sets its criteria."""
        effects = observer.scale([self.logged(level) for level in self.levels])
        excess = np.median(effects) - observer.scale(self.blank_level)
        return float(np.clip(excess / observer.sd(self.blank_level), 0.5, 3))


def noise_count(signals: int, probability: float) -> int:
    return max(round(signals * (1 - probability) / probability), 1)
