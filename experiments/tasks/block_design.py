"""The part of a block that says which trials it has, and what each one shows."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Protocol

import numpy as np
from pydantic import AfterValidator, Field, InstanceOf, ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from ...analysis.logs.tasks import LoggedTask, columns
from ..config.mistakes import Mistake
from ..config.settings import File, Settings, is_within
from ..design.conditions import Variant, each_condition
from ..design.levels import as_logged
from ..design.paths import Changes, Setup
from ..design.random_settings import corners
from ..design.trial_list import TrialList
from ..showing.timeline import Role
from ..stimulus_settings.base import Degrees
from .listed_trials import ListedTrials, implied_by
from .shown_settings import ShownSettings

MAX_TRIALS = 100_000
Count = Annotated[int, Field(ge=1, le=MAX_TRIALS)]


def _unless_adaptive(repeats: int | None, info: ValidationInfo) -> int | None:
    if "adaptive" in info.data and (repeats is None) == (info.data["adaptive"] is None):
        raise ValueError("give either `repeats`, for constant stimuli, or `adaptive`")
    return repeats


# For a task that declares `adaptive` before it.
Repeats = Annotated[Count | None, AfterValidator(_unless_adaptive), Field(validate_default=True)]
Row = Mapping[str, Any]
"""Log columns by name, with `None` for n/a."""


_DESCRIBING = (
    "subject",
    "session",
    "mode",
    "format",
    "axis",
    "variant",
    "settings",
    "varied",
    "curve",
    "reporting",
    "after_pause",
    "levels_in",
)
"""Columns that the readers of a log add."""


class Practice(Settings):
    """Trials that come first, are logged, and are left out of fits."""

    trials: Count
    """How many, drawn from the block's own levels."""
    feedback: bool = True
    """Whether they say right or wrong, where an answer can be right."""


class AdaptiveRule(Protocol):
    """Its state depends on nothing but the rows it was given."""

    def place(self, fields: Row, rng: np.random.Generator) -> Row:
        """The levels that `fields` still lacks."""
        ...

    def update(self, row: Row) -> None: ...


@dataclass(frozen=True)
class Target:
    """A stimulus that the observer judges."""

    setup: Setup
    changes: Changes
    """What the trial sets, such as the level."""
    level: float
    place: float = 0
    """How many spacings it lies to the right of its own position."""
    role: Role = "target"


class BlockDesign(ShownSettings):
    log: ClassVar[LoggedTask]

    condition_order: Literal["interleaved", "blocked", "listed"] = "interleaved"
    """Blocked conditions are counterbalanced across observers by a balanced Latin square. Listed
    ones are blocked in the order in which they are written."""
    blocked_by: str | None = None
    """A path of the conditions. Each of its values is a block. The rest are interleaved."""
    trials: File | None = None
    """A table with a row for each trial. Its columns are paths, `level`, `alternative` or
    `condition`. `repeats` then counts the times through it."""
    order: Literal["shuffled", "listed"] = "shuffled"
    """Of that table's rows."""
    trial_list: SkipJsonSchema[InstanceOf[TrialList] | None] = Field(None, exclude=True)
    spacing_deg: Degrees | None = None
    """From centre to centre of stimuli side by side. By default the gap is a tenth of their
    width, and at least 0.8°."""
    practice: Practice | None = None
    break_every: Count | None = None
    """Pause, and show progress, after this many trials."""
    adaptation_s: float = Field(0.0, ge=0, le=7200)
    """Time to look at the background before the block, and again when it is resumed."""

    @model_validator(mode="before")
    @classmethod
    def _read_the_list(cls, written: Any, info: ValidationInfo) -> Any:
        if isinstance(written, dict) and "trial_list" in written:
            raise Mistake('unknown key; did you mean "trials"?', "trial_list")
        if not isinstance(written, dict) or not isinstance(written.get("trials"), str):
            return written
        listed = TrialList.read(written["trials"], info.context or {}, MAX_TRIALS)
        return implied_by(listed, written) | {"trial_list": listed}

    @cached_property
    def listed(self) -> ListedTrials | None:
        return ListedTrials(self, self.trial_list) if self.trial_list else None

    @property
    def listed_paths(self) -> list[str]:
        return self.listed.paths if self.listed else []

    @property
    def weights(self) -> list[int]:
        named = isinstance(self.conditions, list) and self.conditions
        return [each.weight for each in named] if named else [1] * len(self.variants)

    @cached_property
    def together(self) -> list[list[int]]:
        """The conditions that are interleaved, for each of the runs that they are blocked into."""
        groups: dict[str, list[int]] = {}
        path = self.blocked_by and self.setup.checked_path(self.blocked_by)
        for index, variant in enumerate(self.variants):
            value = path and (variant.setup.value(path), variant.setup.random.get(path))
            apart = index if self.condition_order != "interleaved" else None
            groups.setdefault(repr(value if path else apart), []).append(index)
        return list(groups.values())

    @abstractmethod
    def trials_per_condition(self) -> int: ...

    @abstractmethod
    def constant_pass(self, part: int, rng: np.random.Generator) -> list[Row]:
        """Each of the block's constant stimuli, in balance."""

    @abstractmethod
    def passes(self, part: int, rng: np.random.Generator) -> Iterator[list[Row]]:
        """One condition's trials, in groups that are each shuffled within themselves."""

    @property
    def kind(self) -> str:
        return self.log.name

    @property
    def format(self) -> str:
        return next(iter(self.log.formats))

    def intervals(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        """The targets of each presentation, from the left."""
        return [(self.target(variant.setup, fields["level"]),)]

    def targets(self, variant: Variant, fields: Row) -> list[tuple[Target, ...]]:
        """Its `intervals`, with what a list's row sets."""
        intervals = self.intervals(variant, fields)
        if not (listed := self.listed and self.listed.changes(fields)):
            return intervals
        return [
            tuple(replace(t, changes={**listed, **t.changes}) for t in each) for each in intervals
        ]

    def mirrored(self, fields: Row) -> Row:
        """The same trial the other way round, where the design leaves that to chance."""
        return fields

    def part_instructions(self) -> list[str | None]:
        """One entry for each part of the block, such as a criterion block."""
        return [None]

    def part_names(self) -> dict[str, str]:
        """The name that the user gave each part, by its name in the log."""
        return {}

    def adaptive_rule(self) -> AdaptiveRule | None:
        """A fresh adaptive rule, for one condition and part."""
        return None

    @property
    def chooses_conditions(self) -> bool:
        """Whether one rule, for all the conditions, chooses each trial's."""
        return False

    def named_curve(self) -> dict[str, Any] | None:
        """The curve to fit over the conditions, as options of `fit_curve`."""
        return None

    def trial_count(self) -> int:
        practice = self.practice.trials if self.practice else 0
        if self.listed:
            rows = sum(len(self.listed.rows_of(index)) for index in range(len(self.variants)))
            times = len(self.part_instructions()) * (getattr(self, "repeats", None) or 1)
            return practice + rows * times
        conditions = 1 if self.chooses_conditions else sum(self.weights)
        return practice + conditions * self.trials_per_condition()

    def target(self, setup: Setup, level: float, place: float = 0) -> Target:
        return Target(setup, self.set_by(level), level, place)

    def logged_settings(self, variant: Variant, fields: Row) -> dict[str, Any]:
        """By path, what the condition, the level and the alternative have set."""
        # Beside a person's answers, the effect that a named condition plants would pass for data.
        named, setup = isinstance(self.conditions, list), variant.setup
        paths = [p for p in self.condition_paths if not (named and setup.split(p)[0] == "observer")]
        paths += self._parts_of_the_drawn
        varied = self.vary and "level" in fields and self.varied_paths != ["level"]
        level = dict(self.set_by(fields["level"])) if varied else {}
        chosen = self.alternative_paths
        if any(is_within(path, outer) for path in level for outer in (*paths, *chosen)):
            setup = setup.changed(level)
        settings = {path: setup.value(path) for path in paths} | level
        return settings | {path: setup.value(path) for path in chosen}

    @cached_property
    def _parts_of_the_drawn(self) -> list[str]:
        """What conditions set within a mapping that has no one value, as other parts are drawn."""
        setup, written = self.setup, (changes for _, changes, _ in each_condition(self.conditions))
        parts = {setup.checked_path(p): None for each in written for p, _ in setup.one_by_one(each)}
        drawn = [p for p in self.condition_paths if any(is_within(r, p) for r in setup.random)]
        return [part for part in parts if any(part != p and is_within(part, p) for p in drawn)]

    def column_for(self, path: str) -> str:
        return f"stimulus.{path}" if self.has_column(path) else path

    def has_column(self, name: str) -> bool:
        """Whether every log of this task has it, or gets it when it is read."""
        return name in _DESCRIBING or name in columns(self.log.name)

    def spacing(self, variant: Variant) -> float:
        """One for all of a condition's trials, so that a place never gives a size away."""
        if self.spacing_deg is None and variant not in self._spacings:
            setups = (
                (target.setup.changed(target.changes), pinned)
                for fields, pinned in self.covering_rows(variant)
                for target in self.targets(variant, fields)[0]
            )
            width = max(
                setup.changed({p: pinned[p] for p in pinned if p in setup.undecided}).extent_deg
                for setup, pinned in setups
            )
            # The least gap leaves room for the fixation cross.
            self._spacings[variant] = width + max(0.1 * width, 0.8)
        return self.spacing_deg or self._spacings[variant]

    def covering_rows(self, variant: Variant) -> Iterator[tuple[Row, Changes]]:
        """Few trials' fields, each with values for the settings that are drawn at random."""
        rows = self._covering
        if self.listed:
            listed = self.listed.covering(self.variants.index(variant))
            rows = [(fields, index in (0, len(listed) - 1)) for index, fields in enumerate(listed)]
        for fields, extreme in rows:
            targets = itertools.chain(*self.targets(variant, fields))
            setups = [target.setup.changed(target.changes) for target in targets]
            randoms = (random for random, _ in itertools.groupby(s.undecided for s in setups))
            pins = [pinned for random in randoms for pinned in corners(random)]
            yield from ((fields, pinned) for pinned in (pins if extreme else pins[:1]))

    def logged(self, written: float) -> float:
        return as_logged(written, self.level_scale)

    def nearest_level(self, written: float, listed: Sequence[float]) -> float:
        """What is shown and logged where a staircase asks for a level between those listed."""
        if self.takes_listed_levels_only:
            return self.logged(min(listed, key=lambda level: abs(level - written)))
        level = self.logged(written)
        return self.stimulus.nearest_level(level) if self.varies_own_axis else level

    @cached_property
    def takes_listed_levels_only(self) -> bool:
        """Durations are whole frames, counts are whole, and sets of images may differ."""
        path, variant = self.varied_paths[0], self.variants[0]
        targets = (t for row, _ in self._covering for t in self.intervals(variant, row)[0])
        counts = all(type(t.setup.changed(t.changes).value(path)) is int for t in targets)
        return (
            counts
            or any(each.endswith("_ms") for each in self.varied_paths)
            or "images" in self.condition_paths
        )

    @cached_property
    def constant_rows(self) -> list[Row]:
        return self.constant_pass(0, np.random.default_rng(0))

    @cached_property
    def _covering(self) -> list[tuple[Row, bool]]:
        """Rows that between them set every value, and whether each has an extreme level."""
        shown = [
            list(itertools.chain(*self.intervals(self.variants[0], row)))
            for row in self.constant_rows
        ]
        levels = [target.level for targets in shown for target in targets]
        seen, found, ends = set(), [], (min(levels), max(levels))
        for row, targets in zip(self.constant_rows, shown, strict=True):
            values = {(t.setup, str(item)) for t in targets for item in t.changes.items()}
            extremes = {(t.setup, str(t.changes)) for t in targets if t.level in ends}
            if not values | extremes <= seen:
                found.append((row, not extremes <= seen))
                seen |= values | extremes
        return found

    @cached_property
    def _spacings(self) -> dict[Variant, float]:
        return {}
