"""A test and a standard or blank, answered as 2AFC, ternary or same-different."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from ..adaptive.staircase import Outcome
from ..keys import Key, check_distinct
from ..levels import Levels
from ..observer import ModelObserver
from ..settings import Settings
from ..timeline import Shown
from ..trial import Row, Variant
from .block import AdaptiveRule, Block, Count, check_levels, check_repeats, stimuli_in
from .tracks import Adaptive, InterleavedTracks, StaircaseSettings, TrackLevels

_ANSWERS = {
    "2afc": ("first", "second"),
    "ternary": ("first", "undecided", "second"),
    "same-different": ("same", "different"),
}


class ComparisonKeys(Settings):
    """Only the keys of the block's own answers count."""

    first: Key = "left"
    """The first, or left, presentation was greater."""
    undecided: Key = "down"
    """The observer cannot tell."""
    second: Key = "right"
    """The second, or right, presentation was greater."""
    same: Key = "left"
    """They looked the same."""
    different: Key = "right"
    """They looked different."""


class Standard(Settings):
    standard: float
    """The standard's level."""
    levels: Levels
    """The tests that are compared with it."""


class TwoPresentationBlock(Block):
    """Detection (`levels`), discrimination (`standards`), or both, interleaved."""

    kind: ClassVar[str] = "two-presentation"

    task: Literal["two-presentation"]
    answers: Literal["2afc", "ternary", "same-different"] = "2afc"
    """First or second; first, undecided or second; same or different."""
    layout: Literal["sequential", "side-by-side"] = "sequential"
    """Two intervals, or left and right at once."""
    mark_intervals: bool = True
    """Brackets around each presentation, so that a blank one can be told."""
    standard_stimulus: dict[str, JsonValue] = {}
    """Settings in which the standard differs from the test. No answer is then correct."""
    blank_level: float = 0.0
    """The linear level of the other presentation in detection."""
    levels: Levels | None = None
    """Test levels for detection."""
    standards: list[Standard] = Field([], max_length=100, validate_default=True)
    """Standards for discrimination, each with its test levels."""
    adaptive: Adaptive | None = None
    repeats: Count | None = Field(None, validate_default=True)
    """Trials at each level, half in each order."""
    feedback: bool = False
    """Say right or wrong after each trial."""
    keys: ComparisonKeys = ComparisonKeys()

    @field_validator("standard_stimulus")
    @classmethod
    def _standard_is_a_stimulus(cls, changes: dict, info: ValidationInfo) -> dict:
        if any(s.varied(changes).background != s.background for s in stimuli_in(info.data)):
            raise ValueError("the standard must have the test's background")
        return changes

    @field_validator("levels")
    @classmethod
    def _detectable(cls, levels: list[float] | None, info: ValidationInfo) -> list[float] | None:
        if levels:
            check_levels(levels, stimuli_in(info.data), info.data)
            for stimulus in stimuli_in(info.data):
                stimulus.check_level(info.data.get("blank_level", 0.0))
        return levels

    @field_validator("standards")
    @classmethod
    def _comparable(cls, standards: list[Standard], info: ValidationInfo) -> list[Standard]:
        if not standards and info.data.get("levels", True) is None:
            raise ValueError("give `levels` for detection, or `standards` for discrimination")
        if len({each.standard for each in standards}) < len(standards):
            raise ValueError("a standard is listed twice; put its levels in one list")
        tests = stimuli_in(info.data)
        others = [test.varied(info.data.get("standard_stimulus", {})) for test in tests]
        for each in standards:
            check_levels(each.levels, tests, info.data)
            check_levels([each.standard], others, info.data)
        return standards

    @field_validator("repeats")
    @classmethod
    def _balanced(cls, repeats: int | None, info: ValidationInfo) -> int | None:
        check_repeats(repeats, info.data)
        if repeats and repeats % 2:
            raise ValueError(f"the two orders cannot share {repeats} trials; use {repeats + 1}")
        return repeats

    @field_validator("keys")
    @classmethod
    def _distinct(cls, keys: ComparisonKeys, info: ValidationInfo) -> ComparisonKeys:
        answers = _ANSWERS[info.data.get("answers", "2afc")]
        check_distinct({answer: getattr(keys, answer) for answer in answers})
        for answer in keys.model_dump(exclude_defaults=True) if "answers" in info.data else ():
            if answer not in answers:
                raise ValueError(f'"{answer}" is not among the answers, {", ".join(answers)}')
        return keys

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.layout == "sequential" and self.timing.stimulus_ms is None:
            raise ValueError("two intervals need a duration; set timing.stimulus_ms")
        if self.standard_stimulus and self.levels:
            raise ValueError("detection has no standard; move `levels` to a block of their own")
        if self.standard_stimulus and (self.adaptive or self.feedback):
            raise ValueError(
                "with standard_stimulus no answer is correct, so `adaptive` and `feedback` "
                "have nothing to go by; use `repeats` alone"
            )
        if self.adaptive:
            if not self._per_order and self.adaptive.trials % 2:
                raise ValueError("the two orders share a track; make adaptive.trials even")
            if min((len(t.strengths) for t, _ in self._tracks.values()), default=0) < 2:
                raise ValueError("an adaptive track needs at least two levels on its side")
        return self

    @property
    def format(self) -> str:
        return self.answers

    @property
    def label(self) -> str:
        two_intervals = self.answers == "2afc" and self.layout == "sequential"
        return self.stimulus.label + "2ifc" if two_intervals else super().label

    @property
    def answer_keys(self) -> dict[str, str]:
        return {answer: getattr(self.keys, answer) for answer in self.responses}

    @property
    def responses(self) -> Sequence[str]:
        return _ANSWERS[self.answers]

    def default_instructions(self) -> str:
        if self.answers == "same-different":
            return "Are the two the same?\n\nPress {same} for same, and {different} for different."
        first, second = ("first", "second") if self.layout == "sequential" else ("left", "right")
        unsure = "press {undecided}" if self.answers == "ternary" else "guess"
        return (
            f"Which of the two has more {self.stimulus.axis['name'].lower()}?\n\n"
            f"Press {{first}} for the {first}, and {{second}} for the {second}.\n"
            f"If you cannot tell, {unsure}."
        )

    def trials_per_condition(self) -> int:
        if self.adaptive:
            return len(self._tracks) * self.adaptive.trials
        return sum(len(levels) for _, levels in self._series) * (self.repeats or 0)

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        return [
            self._series_fields(standard) | {"level": self.logged(x), "test_position": position}
            for standard, levels in self._series
            for x in levels
            for position in (1, 2)
        ]

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        if self.adaptive:
            one = [row for _, rows in self._tracks.values() for row in rows]
        else:
            one = self.constant_pass(part, rng)
        return (one for _ in range(self.trials_per_condition() // len(one)))

    def adaptive_rule(self) -> AdaptiveRule | None:
        tracks = {name: track for name, (track, _) in self._tracks.items()}
        return InterleavedTracks(self.adaptive, tracks, _outcome) if self.adaptive else None

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Shown, ...]]:
        order = 1 if fields["test_position"] == 1 else -1
        stimuli = [variant.test, variant.standard][::order]
        levels = [fields["level"], self._other_level(fields)][::order]
        if self.layout == "side-by-side":
            return [self.side_by_side(stimuli, levels, (-0.5, 0.5))]
        return [(shown,) for shown in self.side_by_side(stimuli, levels, (0, 0))]

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        other, level, position = self._other_level(fields), fields["level"], fields["test_position"]
        return observer.p_two_presentations(other, level, position, self.answers).tolist()

    def correct(self, fields: Row, response: int | str) -> int | None:
        excess = fields["level"] - self._other_level(fields)
        if self.standard_stimulus or response == "undecided":
            return None
        if self.answers == "same-different":
            return int((response == "same") == (excess == 0))
        chose_test = (response == "first") == (fields["test_position"] == 1)
        # A catch trial in detection has a test interval, though nothing is in it.
        if fields["standard"] is None:
            return int(chose_test)
        return int(chose_test == (excess > 0)) if excess else None

    def gives_feedback(self, practice: bool) -> bool:
        return super().gives_feedback(practice) if practice else self.feedback

    def marks_intervals(self) -> bool:
        return self.mark_intervals

    def standard_changes(self) -> Mapping[str, Any]:
        return self.standard_stimulus

    def presentation(self) -> dict[str, Any]:
        own = self.model_dump(include={"layout", "blank_level", "mark_intervals"})
        if self.layout == "sequential":
            return super().presentation() | own | {"between_ms": self.timing.between_ms}
        return super().presentation() | own | {"spacing_deg": self.spacing_deg}

    def describe(self) -> str:
        shown = {
            "sequential": f"in two intervals {self.timing.between_ms:g} ms apart",
            "side-by-side": "side by side",
        }[self.layout]
        other = " or ".join(["a blank"] * bool(self.levels) + ["a standard"] * bool(self.standards))
        placed = self.adaptive.describe() if self.adaptive else "the method of constant stimuli"
        told = "with" if self.feedback else "without"
        *first_answers, last_answer = (f'"{answer}"' for answer in self.responses)
        series = "; ".join(
            self.levels_in_words(levels)
            + (
                " in detection"
                if standard is None
                else f" for the standard {self.logged(standard):.3g}"
            )
            for standard, levels in self._series
        )
        return (
            f"A test and {other} were shown {shown}, in balanced order, and the observer answered "
            f"{', '.join(first_answers)} or {last_answer}, {told} "
            f"feedback. Tests were placed by {placed}, over {series}."
        )

    @property
    def _series(self) -> list[tuple[float | None, list[float]]]:
        detection = [(None, self.levels)] if self.levels else []
        return [*detection, *((each.standard, each.levels) for each in self.standards)]

    @property
    def _per_order(self) -> bool:
        return isinstance(self.adaptive, StaircaseSettings) and self.adaptive.per_order

    @cached_property
    def _tracks(self) -> dict[str, tuple[TrackLevels, list[Row]]]:
        """Each track, with the trials that it has in one pass."""
        guess = 0.5 if self.answers == "2afc" else None
        sides: dict[str, tuple[float | None, TrackLevels]] = {}
        for standard, levels in self._series:
            if standard is None:
                sides["detection"] = None, TrackLevels(levels, partial(self._level_at, 0, 1), guess)
                continue
            for word, sign in (("below", -1), ("above", 1)):
                if far := [sign * (x - standard) for x in levels if sign * (x - standard) > 0]:
                    track = TrackLevels(far, partial(self._level_at, standard, sign), guess)
                    sides[f"{word} {standard:g}"] = standard, track
        orders = {" first": (1,), " second": (2,)} if self._per_order else {"": (1, 2)}
        return {
            side + order: (
                track,
                [
                    self._series_fields(standard) | {"track": side + order, "test_position": place}
                    for place in places
                ],
            )
            for side, (standard, track) in sides.items()
            for order, places in orders.items()
        }

    def _level_at(self, origin: float, sign: int, strength: float) -> float:
        return self.stimulus.nearest_level(self.logged(round(origin + sign * strength, 12)))

    def _series_fields(self, written: float | None) -> dict[str, Any]:
        standard = None if written is None else self.logged(written)
        return {
            "standard": standard,
            "answers": self.answers,
            "fit_axis": self.stimulus.axis["scale"],
        }

    def _other_level(self, fields: Row) -> float:
        return self.blank_level if fields["standard"] is None else fields["standard"]


def _outcome(row: Row) -> Outcome:
    if row["correct"] is None or row["response"] == "same":
        return "undecided"
    return "correct" if row["correct"] else "wrong"
