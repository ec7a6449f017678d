"""What every task's block has: a design, questions and a model observer, each in its file."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from pydantic import PositiveFloat, PrivateAttr

from ...analysis.logs.format import LEVELS_IN, Column
from ..config.settings import Settings
from ..design.conditions import Variant
from ..design.measured import Estimates
from .block_design import MAX_TRIALS, AdaptiveRule, Count, Repeats, Row, Target
from .block_observer import BlockObserver
from .block_questions import BlockQuestions
from .block_reporting import BlockReporting

__all__ = ["MAX_TRIALS", "AdaptiveRule", "Block", "Count", "Repeats", "Row", "Target"]


class Stop(Settings):
    """End a block early. Its trial count is then the limit."""

    precision: PositiveFloat
    """End once the 95% interval of each threshold, PSE and JND lies within ± this of its
    estimate, in the units in which the levels are written."""


class Block(BlockReporting, BlockQuestions, BlockObserver):
    stop: Stop | None = None
    _has_earlier_rules: bool = PrivateAttr(False)

    @property
    def has_earlier_rules(self) -> bool:
        """A session that began in format 1 or 2 ends as it began. A companion of no duration keeps
        its blank, short passes are shuffled together only with feedback, and a mapping in `set`
        replaces all of its setting."""
        return self._has_earlier_rules

    def with_earlier_rules(self) -> Self:
        copy = self.model_construct(**{name: vars(self)[name] for name in type(self).model_fields})
        copy._has_earlier_rules = True
        vars(copy)["setup"] = replace(self.setup, merges=False)
        return copy

    @property
    def main_method(self) -> str:
        """The method whose estimates `stop` and `simulate` go by."""
        return self.log.formats[self.format].methods[0]

    @property
    def has_threshold(self) -> bool:
        """Whether its fit estimates a level, such as a threshold or a PSE."""
        several_levels = (
            len({row.get("level") for row in self.constant_rows if row.get("signal", 1)}) > 1
        )
        return self.main_method == "mlds" or (several_levels and self.format != "rating")

    @property
    def detects_a_decrement(self) -> bool:
        """Whether its levels go down from that of a blank, so that the lowest is the easiest."""
        blank, levels = getattr(self, "blank_level", 0), getattr(self, "levels", None)
        under = blank and levels and self.logged(min(levels)) < blank >= self.logged(max(levels))
        return bool(under) and not self.has_earlier_rules

    @property
    def for_the_fits(self) -> dict[str, Any]:
        """The settings that choose its fits' axis, as a sidecar would hold them."""
        standards = [{"levels": each.levels} for each in getattr(self, "standards", ())]
        levels = getattr(self, "levels", None)
        return {"levels": levels, "standards": standards, "level_scale": self.level_scale}

    def marks_intervals(self) -> bool:
        return getattr(self, "mark_intervals", False)

    def own_columns(self) -> dict[str, Column]:
        """Log columns of the task that depend on the config."""
        return {}

    def unused(self) -> dict[str, str]:
        """The settings that cannot apply in this block, each with the reason."""
        intervals = self.intervals(self.variants[0], self.constant_rows[0])
        reasons = {
            "spacing_deg": len(intervals[0]) == 1 and "no stimuli are side by side",
            "timing.between_ms": len(intervals) == 1 and "a trial has one interval",
            "condition_order": not self.conditions and "the block has no conditions",
            "blocked_by": not self.conditions and "the block has no conditions",
            "order": not self.trials and "the block has no list of `trials`",
            "stop": not self.has_threshold and "the block has no threshold or PSE",
            "tones.feedback": not any(map(self.gives_feedback, (False, True)))
            and "the block gives no feedback",
        }
        return {setting: why for setting, why in reasons.items() if isinstance(why, str)}

    def presentation(self, variant: Variant) -> dict[str, Any]:
        """The settings, besides stimulus and companions, that trials must share to be pooled."""
        unseen = {"feedback_ms", *(path.removeprefix("timing.") for path in self.unused())}
        own = self.model_dump(include={"adaptation_s", "spacing_deg", "feedback"})
        own["interval_tones"] = bool(self.tones and self.tones.intervals)
        own["then"] = [question.definition() for question in self.questions[1:]]
        own |= {LEVELS_IN: self._unit_of_levels} if self._unit_of_levels else {}
        index, weights = self.variants.index(variant), self.weights
        if self.listed:
            weights = [len(self.listed.rows_of(each)) for each in range(len(weights))]
        # Two samples of items seldom have just the same counts.
        shares = [round(each / sum(weights), 1 if self.listed else 6) for each in weights]
        if max(weights) > (1.25 if self.listed else 1) * min(weights):
            own["share_of_trials"] = shares[index]
        own |= {"listed": self.listed.factors(index)} if self.listed_paths and self.listed else {}
        return variant.setup.timing.model_dump(exclude=unseen) | own

    @property
    def _unit_of_levels(self) -> str | None:
        """The estimate of which its standards are multiples, or else all its levels.

        Results are pooled and averaged by the multiple, except where the levels are only the means
        of finding a threshold.
        """
        if not (uses := self.measured.uses):
            return None
        if standards := getattr(self, "standards", None):
            own = [use for where, use in uses.items() if where[::2] == ("standards", "standard")]
            # A standard that is logged as 0 is a multiple of anything.
            whole = len(own) == sum(bool(self.logged(each.standard)) for each in standards)
        else:
            own = [use for where, use in uses.items() if where[0] == "levels"]
            finds_level = self.estimates or (self.has_threshold and len(own) > 2)
            whole = len(own) == len(getattr(self, "levels", None) or ()) and not finds_level
        plain = all(not use.plus and use.otherwise is None and min(use.within) > 0 for use in own)
        columns = {use.column for use in own}
        if whole and plain and len(columns) == 1 and not self.questions[0].dial:
            return None if getattr(self, "blank_level", None) else columns.pop()
        return None

    @property
    def label(self) -> str:
        """The task's label in file names."""
        return self.level_label + self.format.replace("-", "")

    @property
    def estimates(self) -> tuple[str, ...]:
        """The quantities of its fit that a measured value can name."""
        return ()

    def given(self, estimates: Estimates, everywhere: bool = False) -> Self:
        """With the levels, standards and starts that follow from these estimates.

        Other measured values follow from each trial's fields, unless they are fixed `everywhere`.
        """
        if not (self.measured.uses if everywhere else self.measured.of_the_task):
            return self
        key = everywhere, *(estimates.get(column) for column in self.measured.by_column)
        if key not in self._given:
            written, context = self.measured.filled_in(estimates, everywhere), self.stimulus.context
            self._given[key] = self.model_validate(written, strict=True, context=context)
        return self._given[key]

    def at_bounds(self) -> list[Self]:
        """With all its estimates at their least, and at their most, if that changes its trials."""
        bounds = self.measured.bounds().items() if self.measured.of_the_task else ()
        return [self.given({name: ends[i] for name, ends in bounds}) for i in (0, 1) if bounds]

    @cached_property
    def _given(self) -> dict[tuple, Any]:
        return {}
