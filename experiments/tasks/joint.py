"""A curve over a block's conditions, and trials that one model places for a whole block."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from ...analysis.curves.options import CurveName
from ...analysis.errors import InputError
from ..config.mistakes import Mistake
from ..config.settings import Settings
from .block import Block, Count, Row
from .tracks import QuestSettings, StaircaseSettings

# More would leave too few sets of parameters in QUEST+'s table, or slow each trial's choice.
MAX_STIMULI = 4000


class CurveSettings(Settings):
    """Thresholds as a curve over a numeric condition. `curve: KIND` is short for this."""

    kind: CurveName
    """Its shape."""
    over: str | None = None
    """The path that the conditions set. By default `frequency_cpd` for contrast sensitivity,
    `pedestal` for the dipper, `colour.azimuth_deg` for an ellipse, and otherwise the only path
    that they set."""

    def path(self, block: Block) -> str:
        from ...analysis.curves.shapes import CURVES

        paths = [p for p in block.condition_paths if block.setup.split(p)[0] != "observer"]
        over = block.setup.checked_path(self.over) if self.over else CURVES[self.kind].usual_path
        if over in paths or (not self.over and len(paths) == 1):
            return over if over in paths else paths[0]
        sets = f"they set {', '.join(paths)}" if paths else "they set nothing that is shown"
        raise Mistake(f"`over` must name a path that the conditions set; {sets}", "curve")

    def values(self, block: Block) -> list[float]:
        """One for each condition."""
        path = self.path(block)
        values = [variant.setup.value(path) for variant in block.variants]
        if not all(type(value) in (int, float) for value in values):
            raise Mistake(f"every condition must set {path} to a number", "curve")
        return values

    def check_values(self, block: Block) -> None:
        from ...analysis.curves.shapes import CURVES

        try:
            CURVES[self.kind].check(np.array(self.values(block), float))
        except InputError as error:
            raise Mistake(f"over {self.path(block)}, {error}", "curve") from None

    def as_options(self, block: Block) -> dict[str, Any]:
        """Those of `fit_curve`."""
        over, values = self.path(block), sorted(set(self.values(block)))
        axis = block.variants[0].setup.axis_of(over)
        named = {"over": over, "over_name": axis["name"], "over_unit": axis["unit"]}
        return {"kind": self.kind, **named, "at": values}

    def check(self, block: Block, levels: Sequence[float], adaptive: Any) -> None:
        self.check_values(block)
        values, linear = self.values(block), [block.logged(level) for level in levels]
        if min(linear) < 0 or max(linear) == 0 or getattr(adaptive, "easier", "") == "lower":
            raise Mistake("a curve needs levels from 0 up, the higher ones being easier", "curve")
        if isinstance(adaptive, JointSettings) and len(set(values)) < len(values):
            raise Mistake(
                f"to be chosen by one curve, each condition needs its own {self.path(block)}; "
                "give the other conditions a block of their own",
                "adaptive",
            )


Curve = Annotated[
    CurveSettings,
    BeforeValidator(
        lambda written: {"kind": written} if isinstance(written, str) else written,
        json_schema_input_type=CurveSettings | CurveName,
    ),
]


class JointSettings(Settings):
    """One model places every trial. With a `curve`, QUEST+ chooses the condition and the level.
    With `standards`, the joint discrimination model chooses the standard and the test."""

    method: Literal["joint"]
    trials: Count
    """For all of a curve's conditions together, or for all the standards of one condition."""
    scale: Annotated[dict[float, float], Field(min_length=2)] | None = None
    """With `standards`: the observer's d′ scale by linear level, from which the first trials are
    placed. `follow-up` writes it from an MLDS session. The fit does not use it."""

    def check(self, block: Block, stimuli: int) -> None:
        if stimuli > MAX_STIMULI:
            raise Mistake(
                f"it can choose among {MAX_STIMULI:,} stimuli, not {stimuli:,}", "adaptive"
            )
        if block.chooses_conditions:
            because = "cannot apply, because one curve chooses among the conditions; remove it"
            if self.scale:
                raise Mistake(because, "adaptive", "scale")


AdaptiveOrJoint = Annotated[
    StaircaseSettings | QuestSettings | JointSettings, Field(discriminator="method")
]


class CurveBlock(Block):
    """A forced choice, whose thresholds can follow a curve over the conditions."""

    curve: Curve | None = None
    """Fit one curve to the trials of all the conditions."""
    adaptive: AdaptiveOrJoint | None = None

    @property
    def chooses_conditions(self) -> bool:
        return bool(self.curve) and isinstance(self.adaptive, JointSettings)

    def named_curve(self) -> dict[str, Any] | None:
        return self.curve and self.curve.as_options(self)

    def check_curve(self, levels: Sequence[float]) -> None:
        if self.curve:
            self.curve.check(self, levels, self.adaptive)
        if isinstance(self.adaptive, JointSettings):
            if not self.curve:
                raise Mistake("`joint` needs a `curve`, or 2AFC `standards` alone", "adaptive")
            self.adaptive.check(self, len(levels) * len(self.variants))


class CurveRule:
    """Gives the number of the condition, as `variant`, with each level."""

    def __init__(
        self, block: Block, curve: CurveSettings, levels: Sequence[float], afc: int
    ) -> None:
        from ..adaptive.quest import CurveQuest

        linear = [block.logged(level) for level in levels]
        self._quest = CurveQuest(curve.kind, curve.values(block), linear, afc)

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        return dict(zip(("variant", "level"), self._quest.stimulus, strict=True))

    def update(self, row: Row) -> None:
        self._quest.update(row["variant"], row["level"], row["correct"])


class PairsRule:
    def __init__(
        self,
        pairs: Sequence[tuple[float, float]],
        scale: Mapping[float, float] | None,
    ) -> None:
        from ..adaptive.discrimination import AdaptivePairs

        self._pairs = AdaptivePairs(pairs, scale)

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        standard, level = self._pairs.propose(fields["test_position"], rng)
        return {"standard": standard, "level": level}

    def update(self, row: Row) -> None:
        self._pairs.update(row["standard"], row["level"], row["test_position"], row["correct"])
