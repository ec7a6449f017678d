"""Forced choice among named alternatives: which place, direction or letter was shown?"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_validator,
)

from ...analysis.logs.format import LEVEL, PLACED_BY_CURVE, Column
from ...analysis.logs.tasks import CHOICE, LoggedTask
from ...stimuli.geometry import Position
from ..config.mistakes import Mistake, located, unknown_key
from ..config.settings import Name, is_within
from ..design.conditions import NamedChanges, Variant, adapter, check_names
from ..design.levels import Levels
from ..design.paths import Setup
from ..keys import CLICK, Key, check_distinct
from ..observer import ModelObserver
from .block import AdaptiveRule, Repeats, Row, Target
from .joint import CurveBlock, CurveRule, JointSettings
from .shown_settings import check_levels
from .tracks import InterleavedTracks, TrackLevels, check_tracks, right_or_wrong

_INTERVALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]


def _as_list(written: Any) -> Any:
    if isinstance(written, dict):
        return [{"name": name, "set": changes} for name, changes in written.items()]
    return written


def _keys_or_click(written: Any, _union: object) -> Any:
    if written == CLICK:
        return written
    return adapter(dict[Name, Key]).validate_python(written, strict=True)


Alternatives = Annotated[
    list[NamedChanges],
    Field(min_length=2, max_length=26),
    BeforeValidator(
        _as_list, json_schema_input_type=list[NamedChanges] | dict[str, dict[str, Any]]
    ),
]


class ChoiceBlock(CurveBlock):
    """One of several alternatives is shown, and the observer says which."""

    log: ClassVar[LoggedTask] = CHOICE

    task: Literal["choice"]
    interval_count: int | None = Field(None, ge=2, le=9, alias="intervals")
    """In place of `alternatives`: one of so many intervals has the level, and the rest `standard`.
    They are called first, second and so on, and have the keys 1, 2 and so on."""
    standard: float | None = None
    """The level of all intervals but the odd one."""
    alternatives: Alternatives
    """Each is a name and the paths that it sets: a place, a direction, a letter."""
    levels: Levels
    """A list, or {from, to, step}."""
    repeats: Repeats = None
    """Trials at each level, shared equally among the alternatives."""
    feedback: bool = False
    """Say right or wrong after each trial."""
    keys: Annotated[dict[str, Key] | Literal["click"], WrapValidator(_keys_or_click)] = "click"
    """A key for each alternative's name. Where they are places, the observer can click on one."""

    @model_validator(mode="before")
    @classmethod
    def _intervals_are_the_alternatives(cls, written: Any) -> Any:
        if not isinstance(written, dict) or written.get("intervals") is None:
            return written
        count = written["intervals"]
        names = _INTERVALS[: max(count, 2) if type(count) is int else 2]
        alternatives = [{"name": name, "set": {}} for name in names]
        if written.get("alternatives", alternatives) != alternatives:
            raise Mistake("give `intervals` or `alternatives`, not both", "alternatives")
        keys = {name: str(number) for number, name in enumerate(names, 1)}
        return {"alternatives": alternatives, "keys": keys} | written

    @field_validator("alternatives")
    @classmethod
    def _named_apart(cls, alternatives: list[NamedChanges]) -> list[NamedChanges]:
        check_names(alternatives)
        return alternatives

    @field_validator("levels")
    @classmethod
    def _can_be_shown(cls, levels: list[float], info: ValidationInfo) -> list[float]:
        # Alternatives that are sets of images bring their own levels.
        if not any("images" in each.set for each in info.data.get("alternatives", ())):
            check_levels(levels, info.data)
        return levels

    @field_validator("repeats")
    @classmethod
    def _balanced(cls, repeats: int | None, info: ValidationInfo) -> int | None:
        count = len(info.data.get("alternatives", ())) or 1
        if repeats and repeats % count and not info.data.get("trials"):
            fitting = math.ceil(repeats / count) * count
            raise ValueError(f"{count} alternatives cannot share {repeats} trials; use {fitting}")
        return repeats

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        self._check_standard()
        # A list that names each row's alternative says what it shows, as in a lexical decision.
        listed = self.listed and self.listed.paths and self.listed.gives_every("alternative")
        for variant in self.variants:
            shown = {
                name: [(setup.value(p), setup.random) for p in self.alternative_paths]
                for name, setup in self._setups[variant].items()
            }
            for first, second in itertools.combinations(shown, 2):
                if shown[first] == shown[second] and not (self.interval_count or listed):
                    raise Mistake(f"{first} and {second} show the same thing", "alternatives")
            self.places(variant)
        if isinstance(self.keys, dict):
            names = [each.name for each in self.alternatives]
            if unknown := [name for name in self.keys if name not in names]:
                raise Mistake(unknown_key(unknown[0], names), "keys", unknown[0])
            if lacking := [name for name in names if name not in self.keys]:
                raise Mistake(f"add a key for {', '.join(lacking)}", "keys")
            with located("keys"):
                check_distinct(self.keys)
        self.check_curve(self.levels)
        if self.adaptive and not isinstance(self.adaptive, JointSettings):
            check_tracks(self.adaptive, self._tracks)
        return self

    def _check_standard(self) -> None:
        if (self.standard is None) != (self.interval_count is None):
            raise Mistake("`intervals` and `standard` go together; give both", "standard")
        if self.standard is None:
            return
        if self.levels[0] <= self.standard <= self.levels[-1]:
            raise Mistake("put all the levels on one side of it, or use two blocks", "standard")
        if self.curve:
            raise Mistake("a curve needs `alternatives`, and no standard", "curve")

    @property
    def answer_keys(self) -> dict[str, str]:
        keys = self.keys if isinstance(self.keys, dict) else {}
        return {
            each.name: keys.get(each.name, f"{CLICK}:{each.name}") for each in self.alternatives
        }

    @cached_property
    def alternative_paths(self) -> list[str]:  # pyright: ignore[reportIncompatibleMethodOverride]
        paths = {}
        for index, alternative in enumerate(self.alternatives):
            with located("alternatives", index, "set"):
                paths |= dict.fromkeys(map(self.setup.checked_path, alternative.set))
        return list(paths)

    def places(self, variant: Variant) -> dict[str, tuple[Position, float]]:
        if self.keys != CLICK:
            return {}
        setups = self._setups[variant].values()
        centres = [(s.stimulus.position_deg[0], s.stimulus.position_deg[1]) for s in setups]
        # Half way to the nearest other place, so that no click could mean two.
        radius = min(itertools.starmap(math.dist, itertools.combinations(centres, 2))) / 2
        moved = [*self.varied_paths, *(path for setup in setups for path in setup.random)]
        if not radius or any(is_within(path, "position_deg") for path in moved):
            raise Mistake(
                "give each alternative's name a key; to answer by clicking, each must set a fixed "
                "position_deg of its own",
                "keys",
            )
        return {
            key: (at, radius) for key, at in zip(self.answer_keys.values(), centres, strict=True)
        }

    @property
    def estimates(self) -> tuple[str, ...]:
        return ("threshold",) if len(self.levels) > 2 else ()

    def default_instructions(self) -> str:
        if self.interval_count:
            keys = ",  ".join(f"{{{name}}} for the {name}" for name in self.answer_keys)
            return (
                f"Which one differs from the others?\n\nPress {keys}.\nIf you cannot tell, guess."
            )
        if self.keys == CLICK:
            return "Where was the stimulus?\n\nClick on its place. If you cannot tell, guess."
        keys = ",  ".join(f"{{{name}}} for {name}" for name in self.answer_keys)
        return f"Which was shown?\n\nPress {keys}.\nIf you cannot tell, guess."

    def trials_per_condition(self) -> int:
        return self.adaptive.trials if self.adaptive else len(self.levels) * (self.repeats or 0)

    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        return [row | {"level": self.logged(level)} for level in self.levels for row in self._each]

    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        # One group: with smaller ones, the observer could count what is left in each.
        if not self.adaptive:
            yield self.constant_pass(part, rng) * max((self.repeats or 0) // len(self._each), 1)
            return
        rounds, rest = divmod(self.adaptive.trials, len(self._each))
        extra = [self._each[index] for index in rng.permutation(len(self._each))[:rest]]
        track = PLACED_BY_CURVE if self.chooses_conditions else "threshold"
        yield [row | {"track": track} for row in self._each * rounds + extra]

    def adaptive_rule(self) -> AdaptiveRule | None:
        if not self.adaptive:
            return None
        if isinstance(self.adaptive, JointSettings):
            return self.curve and CurveRule(self, self.curve, self.levels, len(self.alternatives))
        return InterleavedTracks(self.adaptive, self._tracks, right_or_wrong)

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        odd = self.target(self._setups[variant][fields["alternative"]], fields["level"])
        if self.standard is None:
            return [(odd,)]
        usual = replace(self.target(variant.setup, self.logged(self.standard)), role="standard")
        chosen = (each.name == fields["alternative"] for each in self.alternatives)
        return [(replace(odd, role="test") if is_odd else usual,) for is_odd in chosen]

    def own_columns(self) -> dict[str, Column]:
        column = Column(float, "Level of all intervals but the odd one.", LEVEL, "column")
        return dict.fromkeys(self._standard, column)

    def marks_intervals(self) -> bool:
        return bool(self.interval_count)

    def as_observed(self, observer: ModelObserver) -> ModelObserver:
        """Its effect is the distance from the standard's."""
        return observer if self.standard is None else observer.around(self.logged(self.standard))

    def logged_settings(self, variant: Variant, fields: Row) -> dict[str, Any]:
        setup = self._setups[variant][fields["alternative"]]
        return super().logged_settings(replace(variant, setup=setup), fields)

    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        count = len(self.alternatives)
        right = float(observer.p_correct_choice(fields["level"], count))
        wrong = (1 - right) / (count - 1)
        return [right if name == fields["alternative"] else wrong for name in self.responses]

    def correct(self, fields: Row, response: int | str) -> int | None:
        return int(response == fields["alternative"])

    def unused(self) -> dict[str, str]:
        unused = super().unused() | {"adaptive.per_order": "this is no 2-IFC task"}
        return unused | (
            {"adaptive.easier": "the standard says that"} if self.interval_count else {}
        )

    def presentation(self, variant: Variant) -> dict[str, Any]:
        shown = {}
        for name, setup in self._setups[variant].items():
            shown[name] = {path: setup.value(path) for path in self.alternative_paths}
            shown[name] |= {path: random.written() for path, random in setup.random.items()}
            if files := [file for each in setup.stimuli.values() for file in each.files()]:
                shown[name]["sha256"] = [setup.stimulus.sha256(file) for file in files]
        return super().presentation(variant) | {"alternatives": shown} | self._standard

    @cached_property
    def _each(self) -> list[dict[str, Any]]:
        count = len(self.alternatives)
        fields = {"alternatives": count} | self._standard
        return [{"alternative": each.name, **fields} for each in self.alternatives]

    @property
    def _standard(self) -> dict[str, float]:
        return {} if self.standard is None else {"standard": self.logged(self.standard)}

    @cached_property
    def _setups(self) -> dict[Variant, dict[str, Setup]]:
        setups: dict[Variant, dict[str, Setup]] = {variant: {} for variant in self.variants}
        for variant, (index, each) in itertools.product(setups, enumerate(self.alternatives)):
            with located("alternatives", index, "set"):
                setups[variant][each.name] = variant.setup.changed(each.set)
        return setups

    @cached_property
    def _tracks(self) -> dict[str, TrackLevels]:
        guess = 1 / len(self.alternatives)
        if self.standard is not None:
            (side,) = TrackLevels.around(self, self.standard, self.levels, guess).values()
            return {"threshold": side}
        return {"threshold": TrackLevels.to_threshold(self, self.levels, self.adaptive, guess)}
