"""Detection with confidence ratings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, field_validator

from ...analysis.logs.tasks import RATING, LoggedTask
from ..design.conditions import Variant
from ..design.questions import AnswerOptions
from ..keys import Key, check_distinct
from ..observer import ModelObserver
from .block import Count, Row
from .one_presentation import OnePresentationBlock, noise_count

MODEL_SPAN_SD = 2.5
"""From a model observer's laxest criterion to its strictest."""


class RatingBlock(OnePresentationBlock):
    """How sure is it that there was a signal?"""

    log: ClassVar[LoggedTask] = RATING

    task: Literal["rating"]
    repeats: Count
    """Signal trials at each level."""
    keys: list[Key] = Field(list("123456"), min_length=3, max_length=20)
    """One key for each rating, from "surely no signal" (logged as 1) to "surely a signal"."""

    @field_validator("keys")
    @classmethod
    def _distinct(cls, keys: list[str]) -> list[str]:
        check_distinct({f"rating {rating}": key for rating, key in enumerate(keys, 1)})
        return keys

    @property
    def answer_keys(self) -> dict[str, str]:
        return {str(rating): key for rating, key in enumerate(self.keys, 1)}

    @property
    def responses(self) -> Sequence[int]:
        return range(1, len(self.keys) + 1)

    def own_input(self) -> AnswerOptions:
        return AnswerOptions(self.answer_keys, self.responses, is_scale=True)

    def default_instructions(self) -> str:
        return (
            "How sure are you that the stimulus was there?\n\n"
            f"surely not   {'   '.join(self.keys)}   surely there\n\nTry to use all the keys."
        )

    def trials_per_condition(self) -> int:
        signals = len(self.levels) * self.repeats
        return signals + noise_count(signals, self.signal_probability)

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        return self.with_noise(self.signals(self.repeats), self.signal_probability, "main")

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        yield self.constant_pass(part, rng)

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        spread = MODEL_SPAN_SD * np.linspace(-0.5, 0.5, len(self.keys) - 1)
        cuts = self.typical_dprime(observer) / 2 + spread
        return observer.p_one_presentation(self.blank_level, fields["level"], cuts).tolist()

    def presentation(self, variant: Variant) -> dict[str, Any]:
        # Ratings on another scale, or under another prior, mean something else.
        own = {"ratings": len(self.keys), "signal_probability": self.signal_probability}
        return super().presentation(variant) | own
