"""Yes/no detection, with the criterion moved between the parts of a block."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import (
    Field,
    ValidationInfo,
    WithJsonSchema,
    WrapValidator,
    field_validator,
    model_validator,
)

from ...analysis.logs.tasks import YES_NO, LoggedTask
from ..config.settings import Name, Settings, Text
from ..design.questions import NO_KEY
from ..keys import KEY_NAMES, AnswerKeys, Key
from ..observer import ModelObserver
from .block import AdaptiveRule, Repeats, Row
from .one_presentation import OnePresentationBlock, Probability, noise_count
from .tracks import Adaptive, InterleavedTracks, TrackLevels, check_tracks, right_or_wrong

KeyOrNone = Annotated[
    Key,
    WrapValidator(lambda written, key: NO_KEY if written == NO_KEY else key(written)),
    WithJsonSchema({"enum": [NO_KEY, *KEY_NAMES, *range(10)], "title": "key"}),
]


class YesNoKeys(AnswerKeys):
    no: KeyOrNone = "left"
    """There was no signal. With `none`, the observer says so by waiting until the deadline, and
    noise trials are catch trials."""
    yes: Key = "right"
    """There was a signal."""


class Payoffs(Settings):
    """Points for each outcome. The running score is shown after each trial."""

    hit: float = 1.0
    miss: float = -1.0
    false_alarm: float = -1.0
    correct_rejection: float = 1.0

    @model_validator(mode="after")
    def _reward_being_right(self) -> Self:
        if self.hit <= self.miss or self.correct_rejection <= self.false_alarm:
            raise ValueError("a right answer must earn more than a wrong one; make costs negative")
        return self


class Criterion(Settings):
    """A criterion block. Fits never pool two of them."""

    name: Name
    """Its name in the log."""
    instructions: Text | None = None
    """Shown before it."""
    signal_probability: Probability | None = None
    """In place of the block's."""
    payoffs: Payoffs | None = None
    model_shift: float = 0.0
    """How far the instructions move a model observer's criterion, in SDs; above 0 is stricter."""


class YesNoBlock(OnePresentationBlock):
    """Was there a signal?"""

    log: ClassVar[LoggedTask] = YES_NO

    task: Literal["yes-no"]
    criteria: list[Criterion] = Field([], max_length=100)
    """Criterion blocks, run in this order, each with all the trials."""
    adaptive: Adaptive | None = None
    repeats: Repeats = None
    """Signal trials at each level, in each criterion block."""
    feedback: bool = False
    """Say right or wrong after each trial."""
    keys: YesNoKeys = YesNoKeys()

    @field_validator("criteria")
    @classmethod
    def _named_apart(cls, criteria: list[Criterion]) -> list[Criterion]:
        if len({criterion.name for criterion in criteria}) < len(criteria):
            raise ValueError("two criterion blocks have one name; give each its own")
        return criteria

    @field_validator("repeats")
    @classmethod
    def _tracks_have_levels(cls, repeats: int | None, info: ValidationInfo) -> int | None:
        if info.data.get("adaptive") and len(info.data.get("levels", "..")) < 2:
            raise ValueError("an adaptive track needs at least two levels")
        return repeats

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.adaptive:
            check_tracks(self.adaptive, self._tracks)
        return self

    @property
    def answer_keys(self) -> dict[str, str]:
        return dict(self.keys)

    @cached_property
    def parts(self) -> dict[str, Criterion]:
        """Criterion blocks by their names in the log.

        A name ends in a code for all that can move the criterion. So if instructions, prior or
        payoffs change between blocks or sessions, their trials are not pooled.
        """
        parts = {}
        for criterion in self.criteria or [Criterion(name="main")]:
            moves = criterion.model_dump(include={"instructions", "payoffs"})
            facts = repr((moves, self._prior(criterion), self.instructions, self.feedback))
            parts[f"{criterion.name}-{zlib.crc32(facts.encode()) % 0x10000:04x}"] = criterion
        return parts

    @property
    def estimates(self) -> tuple[str, ...]:
        return ("threshold",) if len(self.levels) > 2 and len(self.parts) == 1 else ()

    def default_instructions(self) -> str:
        return "Was the stimulus there?\n\nPress {yes} for yes, and {no} for no."

    def part_instructions(self) -> list[str | None]:
        return [criterion.instructions for criterion in self.parts.values()]

    def part_names(self) -> dict[str, str]:
        return {logged: criterion.name for logged, criterion in self.parts.items()}

    def trials_per_condition(self) -> int:
        signals = self.adaptive.trials if self.adaptive else len(self.levels) * (self.repeats or 0)
        return sum(signals + noise_count(signals, self._prior(c)) for c in self.parts.values())

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        return self._part(part, self.signals(self.repeats or 1))

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        # One group: with smaller ones, the observer could count what is left in each.
        if self.adaptive:
            yield self._part(part, [{"track": "detection"}] * self.adaptive.trials)
        else:
            yield self.constant_pass(part, rng)

    def adaptive_rule(self) -> AdaptiveRule | None:
        if not self.adaptive:
            return None
        return InterleavedTracks(self.adaptive, self._tracks, right_or_wrong)

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        criterion = self.parts[fields["criterion_block"]]
        prior, pay = self._prior(criterion), criterion.payoffs or Payoffs()
        # The likelihood ratio at which expected gain is greatest (Green & Swets, 1966).
        beta = (
            (1 - prior) / prior * (pay.correct_rejection - pay.false_alarm) / (pay.hit - pay.miss)
        )
        dprime = self.typical_dprime(observer)
        cut = dprime / 2 + math.log(beta) / dprime + criterion.model_shift
        return observer.p_one_presentation(self.blank_level, fields["level"], [cut]).tolist()

    def correct(self, fields: Row, response: int | str) -> int | None:
        return int(response == fields["signal"])

    def points(self, fields: Row, response: int | str) -> float | None:
        pay = self.parts[fields["criterion_block"]].payoffs
        if pay is None:
            return None
        if fields["signal"]:
            return pay.hit if response else pay.miss
        return pay.false_alarm if response else pay.correct_rejection

    @property
    def _tracks(self) -> dict[str, TrackLevels]:
        return {"detection": TrackLevels.to_threshold(self, self.levels, self.adaptive, guess=None)}

    def _prior(self, criterion: Criterion) -> float:
        return criterion.signal_probability or self.signal_probability

    def _part(self, part: int, signals: list[Row]) -> list[Row]:
        name, criterion = list(self.parts.items())[part]
        return self.with_noise(signals, self._prior(criterion), name)
