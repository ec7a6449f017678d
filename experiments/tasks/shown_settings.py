"""The part of a block that paths reach: what is shown, and how conditions and levels change it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from pydantic import (
    Field,
    FiniteFloat,
    InstanceOf,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_serializer,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from ...analysis.logs.format import Axis, in_a_sentence
from ..config.mistakes import Mistake, Where, located
from ..config.settings import Name, Settings
from ..design.conditions import Conditions, Variant, adapter, each_condition
from ..design.levels import LevelScale, as_logged, whole_if_it_is
from ..design.measured import MeasuredValues
from ..design.paths import STIMULUS, Changes, Setup, path_of
from ..design.random_settings import Undecided, take_out
from ..observer import ModelObserver
from ..showing.companions import After, Before, CompanionName, With
from ..showing.timing import Timing
from ..stimulus_settings.base import Stimulus
from ..stimulus_settings.kinds import AnyStimulus

_SECTIONS = ("stimulus", "timing", "before", "with", "after", "observer")


def _path_or_factors(written: Any, _union: object) -> Any:
    if not isinstance(written, dict):
        return adapter(str).validate_python(written, strict=True)
    vary = adapter(dict[str, FiniteFloat]).validate_python(written, strict=True)
    if list(vary.values())[:1] != [1]:
        raise ValueError("give each path a factor; the first names the axis, so its factor is 1")
    return vary


Vary = Annotated[str | dict[str, float], WrapValidator(_path_or_factors)]


class ShownSettings(Settings):
    name: Name | None = None
    """The condition's name in logs and reports. By default, that of what the level sets."""
    stimulus: AnyStimulus
    timing: Timing = Timing()
    before: dict[CompanionName, Before] = Field({}, max_length=10)
    """Adaptors and cues by name, in the order shown."""
    with_: dict[CompanionName, With] = Field({}, max_length=10, alias="with")
    """Noise, surrounds, flankers and probes by name."""
    after: dict[CompanionName, After] = Field({}, max_length=10)
    """Masks by name, in the order shown."""
    observer: ModelObserver | None = None
    """The model observer for this block, in place of the experiment's."""
    random: SkipJsonSchema[dict[tuple[str | int, ...], Undecided]] = Field({}, exclude=True)
    measured: SkipJsonSchema[InstanceOf[MeasuredValues]] = Field(MeasuredValues(), exclude=True)
    conditions: Conditions = {}
    """Paths, each with values to cross, or a list of named changes. Each is fitted apart."""
    vary: Vary | None = None
    """The path of the setting that the level sets. By default the stimulus's own axis, such as a
    Gabor's `contrast` or a plane's `slant_deg`. A mapping sets several paths, each to the level
    times its factor; the first names the axis, and has the factor 1."""
    level_scale: LevelScale = "linear"
    """How levels, standards and steps are written here. The log is always linear."""

    @model_validator(mode="before")
    @classmethod
    def _take_out_random_settings(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        if "random" in written:
            example = "`phase_deg: {uniform: [0, 360]}`"
            raise Mistake(f"unknown key; make the setting itself random, as in {example}", "random")
        if "measured" in written:
            raise Mistake("unknown key; write it in place of the value that it sets", "measured")
        measured = MeasuredValues.within(written)
        written = measured.filled_in(measured.typical()) if measured.uses else written
        fixed, random = take_out({key: written[key] for key in _SECTIONS if key in written})
        if whole := [where for where in random if _is_a_section(where)]:
            raise Mistake("make the settings inside this random, one by one", *whole[0])
        return written | fixed | {"random": random, "measured": measured}

    @model_serializer(mode="wrap")
    def _put_back_random_settings(self, dump: SerializerFunctionWrapHandler) -> Any:
        settings = dump(self)
        for (*outer, last), random in self.random.items():
            if outer[0] in settings:
                inside = settings
                for key in outer:
                    inside = inside[key]
                inside[last] = random.written()
        return self.measured.put_back(settings)

    @field_validator("conditions")
    @classmethod
    def _conditions_can_be_set(cls, conditions: Conditions, info: ValidationInfo) -> Conditions:
        _setups_so_far(info.data | {"conditions": conditions})
        return conditions

    @field_validator("vary")
    @classmethod
    def _names_a_number(cls, vary: Vary | None, info: ValidationInfo) -> Vary | None:
        if isinstance(vary, dict):
            return {checked_vary(path, info.data): factor for path, factor in vary.items()}
        return vary and checked_vary(vary, info.data)

    def standard_changes(self) -> Changes:
        return {}

    @property
    def varied_paths(self) -> list[str]:
        """What the levels set."""
        return list(_factors(self.vary, self.stimulus))

    def set_by(self, level: float) -> Changes:
        return _set_by(level, self.vary, self.stimulus)

    @property
    def alternative_paths(self) -> list[str]:
        """What else the task sets from trial to trial."""
        return []

    @property
    def varies_own_axis(self) -> bool:
        return self.varied_paths[0] == self.stimulus.default_vary

    @cached_property
    def condition_paths(self) -> list[str]:
        written = (path for _, changes, _ in each_condition(self.conditions) for path in changes)
        return list(dict.fromkeys(map(self.setup.checked_path, written)))

    def axis(self, variant: Variant) -> Axis:
        return variant.setup.axis_of(self.varied_paths[0])

    @cached_property
    def level_label(self) -> str:
        """A word for what the level sets, which can be part of a file's name."""
        if self.varies_own_axis:
            return self.stimulus.label
        return re.sub(r"[^a-z0-9]", "", self.level_words.lower())[:40] or "x"

    @property
    def title(self) -> str:
        """For readers."""
        return self.name or self.level_words

    @property
    def level_words(self) -> str:
        if self.varies_own_axis:
            return self.stimulus.label
        return in_a_sentence(self.setup.axis_of(self.varied_paths[0])["name"])

    @cached_property
    def setup(self) -> Setup:
        """As written, before any condition."""
        return _setup(vars(self))

    @cached_property
    def variants(self) -> list[Variant]:
        variants, named = [], isinstance(self.conditions, list) and self.conditions
        for words, changes, where in each_condition(self.conditions):
            with located("conditions", *where):
                setup = self.setup.changed(changes)
            with located("standard_stimulus"):
                standard = setup.changed(self.standard_changes())
            # Stored sessions pool by this name, so it does not follow the `title`.
            name = words if named and not self.name else f"{self.name or self.level_label} {words}"
            variants.append(Variant(" ".join(name.split()), setup, standard))
        return variants

    def place_of(self, *paths: str | int) -> Where:
        """Where in the block a setting is written, or would be."""
        if not paths:
            return ()
        owner, setting = self.setup.split(str(paths[0]))
        place: Where = ("stimulus",) if owner == STIMULUS else (owner,)
        if companion := self.setup.companions.get(owner):
            own = setting in type(companion).model_fields
            place = (companion.section, owner) if own else (companion.section, owner, "stimulus")
        return (*place, *setting.split("."))


def _factors(vary: Vary | None, stimulus: Stimulus) -> dict[str, float]:
    return vary if isinstance(vary, dict) else {vary or stimulus.default_vary: 1}


def _set_by(level: float, vary: Vary | None, stimulus: Stimulus) -> Changes:
    factors = _factors(vary, stimulus).items()
    return {path: whole_if_it_is(as_logged(level * factor)) for path, factor in factors}


def _is_a_section(where: Where) -> bool:
    depth = 2 if where[0] in ("before", "with", "after") else 1
    return len(where) <= depth or where[-1] in ("stimulus", "kind")


def _setup(valid: Mapping[str, Any]) -> Setup:
    stimulus, companions = valid["stimulus"], {}
    for section in ("before", "with_", "after"):
        for name, companion in valid[section].items():
            where = companion.section, name
            if name in companions or dict(stimulus).get(name) is not None:
                raise Mistake("another companion or a setting has this name; rename it", *where)
            try:
                shown = companion.stimulus.on_background(stimulus.background)
            except ValueError as error:
                raise Mistake(str(error), *where, "stimulus") from None
            companions[name] = companion.model_copy(update={"stimulus": shown})
    random = {path_of(where): each for where, each in valid["random"].items()}
    return Setup(stimulus, valid.get("timing") or Timing(), companions, random).with_own_draws()


def _setups_so_far(valid: Mapping[str, Any]) -> list[Setup]:
    """Each condition's, if the settings that they need have passed."""
    try:
        base, conditions = _setup(valid), valid["conditions"]
    except (KeyError, Mistake):
        return []
    setups = []
    for _, changes, where in each_condition(conditions):
        with located(*where):
            setups.append(base.changed(changes))
    return setups


def checked_vary(path: str, valid: Mapping[str, Any]) -> str:
    """The usual form of a path, if its setting takes a number."""
    for setup in _setups_so_far(valid):
        try:
            path = setup.checked_path(path)
        except Mistake as mistake:
            raise ValueError(str(mistake)) from None
        setup.axis_of(path)
    return path


def check_levels(written: Sequence[float], valid: Mapping[str, Any]) -> None:
    """For a field's validator, so that a wrong level is told along with all other mistakes."""
    if not {"vary", "level_scale"} <= valid.keys():
        return
    for setup in _setups_so_far(valid):
        for level in written:
            changes = _set_by(as_logged(level, valid["level_scale"]), valid["vary"], setup.stimulus)
            try:
                setup.changed(changes)
            except Mistake as mistake:
                raise Mistake(f"as {' and '.join(changes)}: {mistake}") from None
