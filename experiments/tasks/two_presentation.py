"""A test and a standard or blank, answered as 2AFC, ternary or same-different."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from ...analysis.logs.format import PLACED_BY_CURVE, PLACED_JOINTLY
from ...analysis.logs.tasks import TWO_PRESENTATION, LoggedTask
from ..adaptive.staircase import Outcome
from ..config.mistakes import Mistake
from ..config.settings import Settings
from ..design.conditions import Variant
from ..design.levels import Levels
from ..design.paths import STIMULUS
from ..keys import Key, check_distinct
from ..observer import ModelObserver
from .block import AdaptiveRule, Repeats, Row, Target
from .joint import CurveBlock, CurveRule, JointSettings, PairsRule
from .shown_settings import check_levels
from .tracks import InterleavedTracks, StaircaseSettings, TrackLevels, check_tracks

MUST_BE_EVEN = "must be even, so that the test comes first and second equally often"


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


class TwoPresentationBlock(CurveBlock):
    """Detection (`levels`), discrimination (`standards`), or both, interleaved."""

    log: ClassVar[LoggedTask] = TWO_PRESENTATION

    task: Literal["two-presentation"]
    answers: Literal["2afc", "ternary", "same-different"] = "2afc"
    """First or second; first, undecided or second; same or different."""
    layout: Literal["sequential", "side-by-side"] = "sequential"
    """Two intervals, or left and right at once."""
    mark_intervals: bool = True
    """Brackets around each presentation, so that a blank one can be told."""
    standard_stimulus: dict[str, Any] = {}
    """Paths in which the standard differs from the test. No answer is then correct, and fits and
    tracks seek the PSE."""
    blank_level: float = 0.0
    """The linear level of the other presentation in detection."""
    levels: Levels | None = None
    """Test levels for detection."""
    standards: list[Standard] = Field([], max_length=100, validate_default=True)
    """Standards for discrimination, each with its test levels."""
    repeats: Repeats = None
    """Trials at each level, half in each order."""
    feedback: bool = False
    """Say right or wrong after each trial."""
    keys: ComparisonKeys = ComparisonKeys()

    @field_validator("levels")
    @classmethod
    def _detectable(cls, levels: list[float] | None, info: ValidationInfo) -> list[float] | None:
        if levels:
            check_levels(levels, info.data)
        return levels

    @field_validator("standards")
    @classmethod
    def _comparable(cls, standards: list[Standard], info: ValidationInfo) -> list[Standard]:
        if not standards and info.data.get("levels", True) is None:
            raise ValueError("give `levels` for detection, or `standards` for discrimination")
        if len({each.standard for each in standards}) < len(standards):
            raise ValueError("a standard is listed twice; put its levels in one list")
        for each in standards:
            check_levels(each.levels, info.data)
        return standards

    @field_validator("repeats")
    @classmethod
    def _balanced(cls, repeats: int | None, info: ValidationInfo) -> int | None:
        if repeats and repeats % 2 and not info.data.get("trials"):
            raise ValueError(f"{MUST_BE_EVEN}; use {repeats + 1}")
        return repeats

    @field_validator("keys")
    @classmethod
    def _distinct(cls, keys: ComparisonKeys, info: ValidationInfo) -> ComparisonKeys:
        answers = list(map(str, cls.log.formats[info.data.get("answers", "2afc")].answers or ()))
        check_distinct({answer: getattr(keys, answer) for answer in answers})
        for answer in keys.model_dump(exclude_defaults=True) if "answers" in info.data else ():
            if answer not in answers:
                raise ValueError(f'"{answer}" is not among the answers, {", ".join(answers)}')
        return keys

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.standard_stimulus and self.levels:
            raise ValueError("detection has no standard; move `levels` to a block of their own")
        if self.standard_stimulus and self.adaptive and self.answers == "same-different":
            raise Mistake(
                "an adaptive rule cannot find a PSE from same-different answers; use `repeats`",
                "adaptive",
            )
        if self.adaptive and not (self._per_order or self.trials) and self.adaptive.trials % 2:
            raise ValueError(f"adaptive.trials {MUST_BE_EVEN}")
        scored = self.answers == "2afc" and not self.standard_stimulus
        if self.curve and (self.standards or self.blank_level or not scored):
            raise Mistake("a curve needs 2AFC answers and `levels`, against a blank", "curve")
        if isinstance(self.adaptive, JointSettings) and scored and not self.levels:
            self.adaptive.check(self, len(self._pairs))
        else:
            self.check_curve(self.levels or ())
        if self.adaptive and not isinstance(self.adaptive, JointSettings):
            check_tracks(self.adaptive, self._track_levels)
        return self

    @property
    def format(self) -> str:
        return self.answers

    @property
    def label(self) -> str:
        two_intervals = self.answers == "2afc" and self.layout == "sequential"
        return self.level_label + "2ifc" if two_intervals else super().label

    @property
    def answer_keys(self) -> dict[str, str]:
        return {answer: getattr(self.keys, answer) for answer in map(str, self.responses)}

    @property
    def estimates(self) -> tuple[str, ...]:
        if self.answers != "2afc" or len(self._series) > 1:
            return ()
        if self.levels:
            return ("threshold",) if len(self.levels) > 2 else ()
        return ("pse", "jnd") if self.standard_stimulus else ()

    def default_instructions(self) -> str:
        if self.answers == "same-different":
            return "Are the two the same?\n\nPress {same} for same, and {different} for different."
        first, second = ("first", "second") if self.layout == "sequential" else ("left", "right")
        unsure = "press {undecided}" if self.answers == "ternary" else "guess"
        shared = self.levels and self._blank_shares_the_level
        axis = self.stimulus.axis if shared else self.axis(self.variants[0])
        question, below = f"has more {axis['name'].lower()}", self._levels_below_the_blank
        if below and self._asks_for_the_test:
            above = self.logged(max(self.levels or ())) > self.blank_level
            question = "differs from the usual" if above else f"has less {axis['name'].lower()}"
        return (
            f"Which of the two {question}?\n\n"
            f"Press {{first}} for the {first}, and {{second}} for the {second}.\n"
            f"If you cannot tell, {unsure}."
        )

    def trials_per_condition(self) -> int:
        if isinstance(self.adaptive, JointSettings):
            return self.adaptive.trials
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
        if isinstance(self.adaptive, JointSettings):
            fields = self._series_fields(None) | {"track": PLACED_BY_CURVE}
            if not self.curve:
                fields = {k: v for k, v in fields.items() if k != "standard"} | {
                    "track": PLACED_JOINTLY
                }
            # One group: with pairs, each trial would give away the order of the next.
            one: list[Row] = [fields | {"test_position": place} for place in (1, 2)]
            one *= self.adaptive.trials // 2
        elif self.adaptive:
            one = [row for _, rows in self._tracks.values() for row in rows]
        else:
            one = self.constant_pass(part, rng)
        return (one for _ in range(max(self.trials_per_condition() // len(one), 1)))

    def adaptive_rule(self) -> AdaptiveRule | None:
        if not self.adaptive:
            return None
        if isinstance(self.adaptive, JointSettings):
            if self.curve:
                return CurveRule(self, self.curve, self.levels or (), 2)
            return PairsRule(self._pairs, self.adaptive.scale)
        outcome = _which_seemed_more if self.standard_stimulus else _outcome
        return InterleavedTracks(self.adaptive, self._track_levels, outcome)

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        place = (-0.5 if fields["test_position"] == 1 else 0.5) * (self.layout == "side-by-side")
        test = self.target(variant.setup, fields["level"], place)
        other = self.target(variant.standard_setup, self._other_level(fields), -place)
        if fields["standard"] is None and self._blank_shares_the_level:
            other = replace(other, changes={**test.changes, self.stimulus.default_vary: 0})
        test = replace(test, role="test")
        other = replace(other, role="no target" if fields["standard"] is None else "standard")
        pair = (test, other) if fields["test_position"] == 1 else (other, test)
        return [pair] if place else [(target,) for target in pair]

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        other, level, position = self._other_level(fields), fields["level"], fields["test_position"]
        if level < other and self._asks_for_the_test and self._levels_below_the_blank:
            other, level = level, other
        return observer.p_two_presentations(other, level, position, self.answers).tolist()

    def as_observed(self, observer: ModelObserver) -> ModelObserver:
        """A presentation with no target has an effect of 0, whatever level 0 does to a target."""
        if self.standards or not self._blank_shares_the_level:
            return observer
        return observer.model_copy(update={"standard_shift": -float(observer.scale(0))})

    def correct(self, fields: Row, response: int | str) -> int | None:
        excess = fields["level"] - self._other_level(fields)
        if self.standard_stimulus or response == "undecided":
            return None
        if self.answers == "same-different":
            no_target = fields["standard"] is None and self._blank_shares_the_level
            return int((response == "same") == (excess == 0 and not no_target))
        chose_test = (response == "first") == (fields["test_position"] == 1)
        # A catch trial in detection has a test interval, though nothing is in it.
        if fields["standard"] is None and (excess >= 0 or self._asks_for_the_test):
            return int(chose_test)
        return int(chose_test == (excess > 0)) if excess else None

    def standard_changes(self) -> Mapping[str, Any]:
        return self.standard_stimulus

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if not self.levels:
            unused["blank_level"] = unused["adaptive.easier"] = "there are no `levels` to detect"
        if self.standard_stimulus:
            unused["feedback"] = "with `standard_stimulus` no answer is correct"
        return unused

    def presentation(self, variant: Variant) -> dict[str, Any]:
        own = self.model_dump(include={"layout", "blank_level", "mark_intervals"})
        return super().presentation(variant) | own

    @property
    def _series(self) -> list[tuple[float | None, list[float]]]:
        detection = [(None, self.levels)] if self.levels else []
        return [*detection, *((each.standard, each.levels) for each in self.standards)]

    @property
    def _pairs(self) -> list[tuple[float, float]]:
        pairs = ((each.standard, x) for each in self.standards for x in each.levels)
        return [(self.logged(standard), self.logged(x)) for standard, x in pairs if x != standard]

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
                found = {"detection": TrackLevels.to_threshold(self, levels, self.adaptive, guess)}
            elif self.standard_stimulus:
                found = {f"PSE {standard:g}": TrackLevels.to_pse(self, levels)}
            else:
                found = TrackLevels.around(self, standard, levels, guess)
            sides |= {name: (standard, track) for name, track in found.items()}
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

    @property
    def _track_levels(self) -> dict[str, TrackLevels]:
        return {
            name: replace(levels, may_be_undecided=self.answers != "2afc")
            for name, (levels, _) in self._tracks.items()
        }

    @cached_property
    def _blank_shares_the_level(self) -> bool:
        """Where the level is a timing or a companion's, a blank lacks nothing but the target."""
        return self.setup.split(self.varied_paths[0])[0] != STIMULUS and not self.blank_level

    @cached_property
    def _asks_for_the_test(self) -> bool:
        """In detection. Beside standards, or with three answers, the question is which is more."""
        plain = self.answers == "2afc" and not self.standards
        return plain or self._blank_shares_the_level or self.has_earlier_rules

    @cached_property
    def _levels_below_the_blank(self) -> int:
        levels = () if self._blank_shares_the_level or self.has_earlier_rules else self.levels or ()
        return sum(self.logged(level) < self.blank_level for level in levels)

    def _series_fields(self, written: float | None) -> dict[str, Any]:
        standard = None if written is None else self.logged(written)
        return {
            "standard": standard,
            "answers": self.answers,
            "fit_axis": self._fit_axis,
        }

    @cached_property
    def _fit_axis(self) -> str:
        return self.axis(self.variants[0])["scale"]

    def _other_level(self, fields: Row) -> float:
        return self.blank_level if fields["standard"] is None else fields["standard"]


def _which_seemed_more(row: Row) -> Outcome:
    if row["response"] == "undecided":
        return "undecided"
    return "correct" if (row["response"] == "first") == (row["test_position"] == 1) else "wrong"


def _outcome(row: Row) -> Outcome:
    if row["correct"] is None or row["response"] == "same":
        return "undecided"
    return "correct" if row["correct"] else "wrong"
