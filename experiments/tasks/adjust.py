"""Adjustment: the observer changes a setting until it is right."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import ValidationInfo, field_validator

from ...analysis.logs.format import in_a_sentence
from ...analysis.logs.tasks import ADJUST, LoggedTask
from ...analysis.results import Quantity
from ..design.conditions import Variant
from ..design.dial import MOUSE, Adjust, Dial, DialKeys
from ..design.levels import Levels
from ..design.questions import dial_in, keys_or_mouse
from ..observer import ModelObserver
from ..stimulus_settings.array import within_an_element
from .block import Block, Count, Row, Target
from .shown_settings import check_levels


class AdjustBlock(Block):
    """The observer changes one setting, and confirms it. The fit gives its bias and its SD."""

    log: ClassVar[LoggedTask] = ADJUST

    task: Literal["adjust"]
    adjust: Adjust
    levels: Levels | None = None
    """Those of a reference that is to be matched. Without them, each condition has one setting to
    find, such as a threshold or a null."""
    level_kind: Literal["same", "other"] | None = None
    """With `same`, the setting is meant to match the level, and the fit gives its bias. With
    `other`, as in nulling an illusion, it gives the mean setting at each level. By default it is
    `same` if both are one kind of setting, such as two orientations."""
    repeats: Count
    """Settings at each level."""
    keys: Annotated[DialKeys | Literal["mouse"], keys_or_mouse(DialKeys)] = DialKeys()
    """With `mouse`, moving it sideways adjusts, and its left button confirms."""

    @field_validator("levels")
    @classmethod
    def _can_be_shown(cls, levels: list[float] | None, info: ValidationInfo) -> list[float] | None:
        check_levels(levels or (), info.data)
        return levels

    @cached_property
    def dial(self) -> Dial:
        return dial_in(self.setup, self.adjust, self.keys)

    def own_input(self) -> Dial:
        return self.dial

    @property
    def varied_paths(self) -> list[str]:
        return super().varied_paths if self.levels else [self.dial.path]

    @property
    def answer_keys(self) -> dict[str, str]:
        return self.dial.keys

    @property
    def responses(self) -> Sequence[int | str]:
        return ()

    @property
    def has_threshold(self) -> bool:
        return self._reference != "other"

    @property
    def estimates(self) -> tuple[str, ...]:
        return {None: ("mean", "sd"), "same": ("bias", "sd"), "other": ()}[self._reference]

    def default_instructions(self) -> str:
        name = in_a_sentence(self.setup.axis_of(self.dial.path)["name"])
        goal = "it matches" if self.levels else "it looks right"
        how = "Move the mouse sideways to change it, and click when you are done."
        if self.keys != MOUSE:
            how = "Press or hold {less} and {more} to change it. Press {done} when you are done."
        return f"Change the {name} until {goal}.\n\n{how}"

    def trials_per_condition(self) -> int:
        return len(self.levels or [None]) * self.repeats

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        dial = self.dial
        fields = {"dial_low": dial.low, "dial_high": dial.high, "dial_steps": dial.steps}
        fields |= {"dial_scale": dial.scale, "reference": self._reference}
        return [fields | {"level": self.logged(x)} for x in self.levels or ()] or [fields]

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        return (self.constant_pass(part, rng) for _ in range(self.repeats))

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        if self.levels:
            return super().intervals(variant, fields)
        return [(Target(variant.setup, {}, level=0),)]

    def logged_settings(self, variant: Variant, fields: Row) -> dict[str, Any]:
        return super().logged_settings(variant, fields if self.levels else {})

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        return ()

    def mean_setting(self, observer: ModelObserver, fields: Row) -> float:
        if self._reference == "other":
            return float(observer.scale(fields["level"])) + observer.pse
        return (fields.get("level") or 0) + observer.pse

    def true_value(self, observer: ModelObserver, quantity: Quantity) -> float:
        """In equal ratios, the bias and the SD differ from level to level."""
        name, level, in_ratios = quantity.kind.name, quantity.level, self.dial.scale == "log10"
        if name == "mean":
            return self.mean_setting(observer, {"level": level})
        if name == "sd" and in_ratios and not self.levels and observer.pse > 0:
            return observer.sensory_sd / observer.pse / np.log(10)
        known = {"bias": observer.pse, "sd": observer.sensory_sd}
        return np.nan if in_ratios else known.get(name, np.nan)

    def unused(self) -> dict[str, str]:
        unused = super().unused()
        if not self.levels:
            unused["level_kind"] = "there are no `levels`"
            unused["vary"] = "there are no `levels`; `adjust.path` says what changes"
            if self.level_scale != "linear":
                unused["level_scale"] = "there are no `levels`; `adjust.scale` gives equal ratios"
        return unused

    def presentation(self, variant: Variant) -> dict[str, Any]:
        stated = {"level_kind": self.level_kind} if self.level_kind else {}
        return super().presentation(variant) | {"adjust": self.dial.definition()} | stated

    @cached_property
    def _reference(self) -> Literal["same", "other"] | None:
        """Whether the level is the same kind of setting as the one that is adjusted."""
        if not self.levels:
            return None
        paths = self.varied_paths[0], self.dial.path
        level, own = (within_an_element(self.setup.split(path)[1]) for path in paths)
        return self.level_kind or ("same" if level == own else "other")
