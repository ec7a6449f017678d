"""A setting that the observer changes, and the values that it can take."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, WithJsonSchema, WrapValidator, model_validator

from ..config.mistakes import Mistake
from ..config.settings import Settings
from ..keys import GO_ON, KEY_NAMES, AnswerKeys, Key
from .levels import LevelScale, as_logged, whole_if_it_is

MAX_STEPS = 100_000
MOUSE = "mouse"
"""In place of a dial's keys: moving the mouse turns it, and the left button confirms."""
_PERIODS = {"orientation_deg": (180, 360), "phase_deg": (360,), "tilt_deg": (360,)}
_PERIODS["direction_deg"] = _PERIODS["azimuth_deg"] = (360,)

KeyOrSpace = Annotated[
    Key,
    WrapValidator(lambda written, key: GO_ON if str(written).lower() == GO_ON else key(written)),
    WithJsonSchema({"enum": [GO_ON, *KEY_NAMES, *range(10)], "title": "key"}),
]


class DialKeys(AnswerKeys):
    less: Key = "left"
    """Lowers the setting. It repeats, and speeds up, while it is held."""
    more: Key = "right"
    """Raises the setting."""
    done: KeyOrSpace = GO_ON
    """Confirms it."""


class Adjust(Settings):
    """What the observer changes, and how far."""

    path: str
    """Any numeric setting of a stimulus that is on the screen during the answer."""
    range: list[float] = Field(min_length=2, max_length=2)
    """The least and the greatest setting. They are linear, whatever the `scale`."""
    step: PositiveFloat
    """What one press changes. With `scale: log10` it is in log10 units, and is rounded so that
    whole steps fill the range."""
    scale: LevelScale = "linear"
    """Whether steps are equal differences or equal ratios. Fits work on the same scale."""
    start: float | None = None
    """The first setting, to the nearest step. If not given, it is random on each trial."""
    wrap: bool | None = None
    """Whether the two ends are one setting. By default they are for an orientation over 180° or
    360°, and for a phase, direction, azimuth or tilt over 360°."""

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        low, high = self.range
        if low >= high:
            raise Mistake("give the least value, and then a greater one", "range")
        if self.scale == "log10" and low <= 0:
            raise Mistake("equal ratios need a range above 0; write it in linear values", "range")
        if self.scale == "log10" and self.wrap:
            raise Mistake("a range in equal ratios cannot wrap round; remove it", "wrap")
        if not 2 <= self.steps <= MAX_STEPS:
            raise Mistake(f"the range must hold 2 to {MAX_STEPS:,} steps", "step")
        if self.scale == "linear" and abs(self.steps - round(self.steps)) > 1e-6:
            raise Mistake("whole steps must fill the range; change one of the two", "step")
        if self.start is not None and not low <= self.start <= high:
            raise Mistake(f"it must lie in the range, {low:g} to {high:g}", "start")
        return self

    @property
    def steps(self) -> float:
        low, high = self.range
        return (math.log10(high / low) if self.scale == "log10" else high - low) / self.step

    def dial(self, path: str, keys: DialKeys | Literal["mouse"]) -> Dial:
        """`path` is the usual form of its own."""
        low, high = self.range
        whole_turn = high - low in _PERIODS.get(path.rpartition(".")[2], ())
        wraps = whole_turn and self.scale == "linear" if self.wrap is None else self.wrap
        scale = "circular" if wraps else self.scale
        named = {"done": "mouse_left"} if keys == MOUSE else dict(keys)
        return Dial(path, low, high, round(self.steps), scale, named, self.start)


@dataclass(frozen=True, eq=False)
class Dial:
    """Its positions are whole numbers, from 0 at `low` to `steps` at `high`."""

    path: str
    low: float
    high: float
    steps: int
    scale: Literal["linear", "log10", "circular"]
    keys: dict[str, str]
    """Those of less, more and done. With the mouse, only the last."""
    start: float | None = None

    @property
    def uses_mouse(self) -> bool:
        return "less" not in self.keys

    @property
    def positions(self) -> int:
        """On a circle the last would be the first again."""
        return self.steps + (self.scale != "circular")

    def within(self, position: int) -> int:
        if self.scale == "circular":
            return position % self.steps
        return min(max(position, 0), self.steps)

    def value(self, position: int) -> float:
        """What is both shown and logged."""
        share = self.within(position) / self.steps
        if self.scale == "log10":
            return whole_if_it_is(as_logged(self.low * (self.high / self.low) ** share))
        return whole_if_it_is(as_logged(round(self.low + (self.high - self.low) * share, 12)))

    def position(self, value: float) -> int:
        """The nearest."""
        if self.scale == "log10":
            share = math.log(max(value, self.low) / self.low) / math.log(self.high / self.low)
        else:
            share = (value - self.low) / (self.high - self.low)
        return self.within(round(share * self.steps))

    def spread(self, count: int) -> list[float]:
        """At most so many values, evenly from end to end."""
        last = self.positions - 1
        return list(dict.fromkeys(self.value(round(i * last / (count - 1))) for i in range(count)))

    def difference(self, setting: float, reference: float) -> float:
        """On a circle, the shorter way round."""
        span = self.high - self.low
        excess = setting - reference
        return as_logged(
            (excess + span / 2) % span - span / 2 if self.scale == "circular" else excess
        )

    def definition(self) -> dict[str, Any]:
        """What trials must share to be pooled."""
        own = {"path": self.path, "range": [self.low, self.high], "scale": self.scale}
        return own | {"steps": self.steps, "start": "random" if self.start is None else "given"}
