"""What every task's block has: stimulus, conditions, levels, timing, practice and breaks."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Protocol

import numpy as np
from pydantic import Field, JsonValue, ValidationInfo, field_validator

from ...analysis.logs.format import Condition
from ..levels import LevelScale, as_logged
from ..observer import ModelObserver
from ..settings import Name, Settings, Text
from ..stimulus_settings.base import Degrees, Stimulus
from ..stimulus_settings.kinds import AnyStimulus
from ..timeline import Shown
from ..timing import Timing
from ..trial import Row, Trial, Variant

MAX_TRIALS = 100_000
MAX_CONDITIONS = 200
Count = Annotated[int, Field(ge=1, le=MAX_TRIALS)]


class Practice(Settings):
    """Trials that come first, are logged, and are left out of fits."""

    trials: Count
    """How many, drawn from the block's own levels."""
    feedback: bool = True
    """Whether they say right or wrong, where an answer can be right."""


class AdaptiveRule(Protocol):
    """An adaptive rule. Its state depends on nothing but the rows it was given."""

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        """The levels that `fields` still lacks."""
        ...

    def update(self, row: Row) -> None: ...


class Block(Settings):
    kind: ClassVar[str]

    name: Name | None = None
    """The condition's name in logs and reports. By default, the stimulus's."""
    instructions: Text | None = None
    """Shown first. An answer's name in braces, such as {first}, becomes its key."""
    stimulus: AnyStimulus
    conditions: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = {}
    """Stimulus settings, each with its values, to cross with the levels and fit apart."""
    condition_order: Literal["interleaved", "blocked"] = "interleaved"
    """Blocked conditions are counterbalanced across observers by a balanced Latin square."""
    level_scale: LevelScale = "linear"
    """How levels, standards and steps are written here. The log is always linear."""
    timing: Timing = Timing()
    spacing_deg: Degrees | None = None
    """From centre to centre of stimuli side by side. By default the gap is a tenth of their
    width, and at least 0.8°."""
    practice: Practice | None = None
    break_every: Count | None = None
    """Pause, and show progress, after this many trials."""
    adaptation_s: float = Field(0.0, ge=0, le=7200)
    """Time to look at the background before the block, and again when it is resumed."""
    observer: ModelObserver | None = None
    """The model observer for this block, in place of the experiment's."""

    @field_validator("conditions")
    @classmethod
    def _conditions_are_stimuli(cls, conditions: dict, info: ValidationInfo) -> dict:
        if np.prod([len(values) for values in conditions.values()], dtype=float) > MAX_CONDITIONS:
            raise ValueError(f"a block may have at most {MAX_CONDITIONS} conditions")
        for key, values in conditions.items():
            if any(values.count(value) > 1 for value in values):
                raise ValueError(f"{key} lists a value twice; list each once")
        stimuli_in(info.data | {"conditions": conditions})
        return conditions

    @property
    @abstractmethod
    def format(self) -> str: ...

    @property
    @abstractmethod
    def answer_keys(self) -> dict[str, str]:
        """The key of each answer, by the answer's name."""

    @property
    @abstractmethod
    def responses(self) -> Sequence[int | str]:
        """What the log records for each answer, in the order of `answer_keys`."""

    @abstractmethod
    def default_instructions(self) -> str: ...

    @abstractmethod
    def trials_per_condition(self) -> int: ...

    @abstractmethod
    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        """Each of the block's constant stimuli, in balance."""

    @abstractmethod
    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        """One condition's trials, in groups that are each shuffled within themselves."""

    @abstractmethod
    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Shown, ...]]: ...

    @abstractmethod
    def probabilities(self, observer: ModelObserver, fields: Row) -> Sequence[float]:
        """A model observer's chance of each of `responses`."""

    @abstractmethod
    def describe(self) -> str:
        """The procedure, for a paper's methods section."""

    def part_instructions(self) -> list[str | None]:
        """One entry for each part of the block, such as a criterion block."""
        return [None]

    def adaptive_rule(self) -> AdaptiveRule | None:
        """A fresh adaptive rule, for one condition and part."""
        return None

    def correct(self, fields: Row, response: int | str) -> int | None:
        return None

    def points(self, fields: Row, response: int | str) -> float | None:
        return None

    def worked_examples(self) -> list[tuple[Row, str]]:
        """Trials to show first, each with the name of its answer."""
        return []

    def gives_feedback(self, practice: bool) -> bool:
        return practice and self.practice is not None and self.practice.feedback

    def marks_intervals(self) -> bool:
        return False

    def standard_changes(self) -> Mapping[str, Any]:
        return {}

    def presentation(self) -> dict[str, Any]:
        """The settings, besides the stimulus, that trials must share to be pooled."""
        return self.timing.model_dump(include={"stimulus_ms", "envelope", "ramp_ms", "sd_ms"})

    @property
    def label(self) -> str:
        """The task's label in file names."""
        word = "mlds" if self.kind == "mlds" else self.format.replace("-", "")
        return self.stimulus.label + word

    @cached_property
    def variants(self) -> list[Variant]:
        variants = []
        for changes in _crossed(self.conditions):
            words = [self.name or self.stimulus.label, *(f"{k}={v}" for k, v in changes.items())]
            name = " ".join(" ".join(words).replace('"', "'").split())
            test = self.stimulus.varied(changes)
            variants.append(Variant(name, test, test.varied(self.standard_changes())))
        return variants

    def trial_count(self) -> int:
        practice = self.practice.trials if self.practice else 0
        return practice + len(self.variants) * self.trials_per_condition()

    def covering_trials(self, variant: Variant, seed: int = 0) -> Iterator[Trial]:
        """Few trials that between them show every listed level of the test and of the standard."""
        seen = set()
        for fields in self.constant_pass(0, np.random.default_rng(seed)):
            shown = {
                s.stimulus.model_dump_json() for i in self.intervals(variant, fields) for s in i
            }
            if not shown <= seen:
                seen |= shown
                yield Trial(self, variant, seed, {**fields, "trial_id": len(seen), "attempt": 0})

    def condition(self, variant: Variant) -> Condition:
        """A condition as the sidecar defines it."""
        test, standard = variant.test.definition(), variant.standard.definition()
        sentences = [
            f"Stimuli were {variant.test.describe()}.",
            *self._place("Stimuli", variant.test),
        ]
        if standard != test:
            sentences.append(f"Standards were {variant.standard.describe()}.")
        if standard["position_deg"] != test["position_deg"]:
            sentences += self._place("Standards", variant.standard) or ["Standards were central."]
        sentences += [self.describe(), self.timing.describe()]
        if self.conditions:
            blocked = "run in blocks, in an order counterbalanced across observers"
            order = blocked if self.condition_order == "blocked" else "interleaved"
            sentences.append(f"Conditions were {order}.")
        return Condition(
            format=self.format,
            stimulus=test,
            standard_stimulus=None if standard == test else standard,
            presentation=self.presentation(),
            axis=variant.test.axis,
            description=" ".join(sentences),
        )

    def _place(self, what: str, stimulus: Stimulus) -> list[str]:
        right, up = stimulus.position_deg
        text = f"{what} were centred {right:g}° right of and {up:g}° above the screen's centre."
        return [text] if right or up or "position_deg" in self.conditions else []

    def levels_in_words(self, written: Sequence[float]) -> str:
        low, high = (self.logged(level) for level in (min(written), max(written)))
        span = (
            f"level {low:.3g}"
            if low == high
            else f"{len(written)} levels from {low:.3g} to {high:.3g}"
        )
        return f"{span} {self.stimulus.axis['unit']}".strip()

    def logged(self, written: float) -> float:
        return as_logged(written, self.level_scale)

    def side_by_side(
        self, stimuli: Sequence[Stimulus], levels: Sequence[float], places: Sequence[float]
    ) -> tuple[Shown, ...]:
        """Stimuli in a row, each `places` spacings to the right of its own position."""
        width = max(stimulus.extent_deg for stimulus in stimuli)
        # The least gap leaves room for the fixation cross.
        spacing = self.spacing_deg or width + max(0.1 * width, 0.8)
        return tuple(
            Shown(
                each.varied({each.default_vary: level}),
                level,
                (each.position_deg[0] + place * spacing, each.position_deg[1]),
            )
            for each, level, place in zip(stimuli, levels, places, strict=True)
        )


def _crossed(conditions: Mapping[str, list]) -> list[dict[str, Any]]:
    combinations = itertools.product(*conditions.values())
    return [dict(zip(conditions, values, strict=True)) for values in combinations]


def stimuli_in(valid: Mapping[str, Any]) -> list[Stimulus]:
    """Each condition's stimulus, from the fields of a block that have passed so far."""
    if "stimulus" not in valid:
        return []
    return [valid["stimulus"].varied(c) for c in _crossed(valid.get("conditions", {}))]


def check_levels(written: Sequence[float], stimuli: Sequence[Stimulus], valid: Mapping) -> None:
    if "level_scale" in valid:
        for stimulus, level in itertools.product(stimuli, written):
            stimulus.check_level(as_logged(level, valid["level_scale"]))


def check_repeats(repeats: int | None, valid: Mapping[str, Any]) -> None:
    if "adaptive" in valid and (repeats is None) == (valid["adaptive"] is None):
        raise ValueError("give either `repeats`, for constant stimuli, or `adaptive`")
