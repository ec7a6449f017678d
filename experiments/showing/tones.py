"""Tones that give feedback, and that mark the presentations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from ..config.settings import Settings

Pitch = Annotated[float, Field(ge=50, le=16_000)]


@dataclass(frozen=True)
class Tone:
    frequency_hz: float
    duration_ms: float
    volume: float


class Tones(Settings):
    """They need a sound device."""

    feedback: bool = False
    """A tone in place of the words "Correct" and "Wrong"."""
    intervals: bool = False
    """A tone at the onset of each presentation."""
    correct_hz: Pitch = 880.0
    """The pitch after a right answer."""
    wrong_hz: Pitch = 220.0
    """The pitch after a wrong answer."""
    interval_hz: Pitch = 440.0
    """The pitch that marks a presentation."""
    duration_ms: float = Field(100.0, ge=20, le=2000)
    """How long each tone lasts."""
    volume: float = Field(0.5, gt=0, le=1)
    """As a share of the device's greatest amplitude."""

    @model_validator(mode="after")
    def _some_are_on(self) -> Self:
        if not (self.feedback or self.intervals):
            raise ValueError("no tone is on; set feedback or intervals to true")
        return self

    @property
    def onset(self) -> Tone | None:
        return Tone(self.interval_hz, self.duration_ms, self.volume) if self.intervals else None

    def verdict(self, correct: bool) -> Tone | None:
        pitch = self.correct_hz if correct else self.wrong_hz
        return Tone(pitch, self.duration_ms, self.volume) if self.feedback else None

    @property
    def played(self) -> list[Tone]:
        return [tone for tone in (self.onset, self.verdict(True), self.verdict(False)) if tone]
