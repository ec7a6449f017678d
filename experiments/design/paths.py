"""Any setting of a trial has a path, by which a level, a condition or a random draw sets it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from ...analysis.logs.format import PARTS, Axis, in_a_sentence
from ..config.measure import axis_named, measure_of
from ..config.mistakes import Mistake, Where, did_you_mean
from ..config.settings import at_path, is_within, models_in, one_by_one
from ..observer import ModelObserver
from ..showing.companions import Before, Companion
from ..showing.timing import OF_A_PRESENTATION, Timing
from ..stimulus_settings.base import Stimulus
from .random_settings import Random, Undecided, take_out

Changes = Mapping[str, Any]
"""Values by path."""
Scope = Literal["target", "presentation", "trial"]
"""How much of a trial shares one value of a setting. Targets side by side are one presentation."""
STIMULUS = ""
"""The owner of the paths that begin with no section's name."""
_MOST_COPIES = 64
_SECTIONS = {"timing": Timing, "observer": ModelObserver}
_NOT_IN_PATHS = ("before", "with", "after", "stimulus", "parameters")


def path_of(where: Where) -> str:
    """The path of a setting, from its place in a block."""
    *outer, last = (str(part) for part in where)
    if outer and last.isdigit():
        last = dict(enumerate(PARTS.get(outer[-1], ""))).get(int(last), last)
    return ".".join([*(part for part in outer if part not in _NOT_IN_PATHS), last])


@dataclass(frozen=True, eq=False)
class Setup:
    """All the settings of one target and of what goes with it."""

    stimulus: Stimulus
    timing: Timing
    companions: Mapping[str, Companion] = field(default_factory=dict)
    random: Mapping[str, Undecided] = field(default_factory=dict)
    """Those that are yet to be drawn or measured. Until then each has a typical value."""
    observer: Changes = field(default_factory=dict)
    """Changes to the model observer, whom a block need not have."""
    merges: bool = True
    """Whether a mapping sets only what it names. In sessions of formats 1 and 2 it replaced all."""

    def changed(self, changes: Changes) -> Setup:
        """A checked copy. A value may be random, and a fixed one replaces a random one."""
        if not changes:
            return self
        if found := self._copies.get(key := repr(changes)):
            return found
        found = self._changed(changes)
        if len(self._copies) < _MOST_COPIES and not self.random.keys() & changes.keys():
            self._copies[key] = found
        return found

    @cached_property
    def _copies(self) -> dict[str, Setup]:
        """Most trials repeat a level, and to check it again takes longer than all else."""
        return {}

    def _changed(self, changes: Changes) -> Setup:
        random, by_owner = dict(self.random), {}
        for written, value in self.one_by_one(changes):
            path = self.checked_path(written)
            random = {each: draw for each, draw in random.items() if not is_within(each, path)}
            if outer := next((each for each in random if is_within(path, each)), None):
                raise Mistake(f"all of {outer} is drawn at random, so no part can be set", written)
            value, drawn = take_out(value, (written,))
            random |= {
                path_of((*path.split("."), *where[1:])): draw for where, draw in drawn.items()
            }
            owner, setting = self.split(path)
            by_owner.setdefault(owner, {})[setting] = value
        setup = replace(self, random=random)
        for owner, values in by_owner.items():
            try:
                setup = setup._with(owner, values)
            except ValidationError as error:
                mistake = Mistake.of(error)
                where = [path_of((owner, *mistake.where)).strip(".")] if mistake.where else []
                raise Mistake(str(mistake), *where) from None
        return setup.with_own_draws()

    def one_by_one(self, changes: Changes) -> Iterator[tuple[str, Any]]:
        """What takes the place of a random value is whole."""
        for written, value in changes.items():
            parts = isinstance(value, dict) and self.merges
            if parts and (path := self.checked_path(written)) not in self.random:
                yield from one_by_one(path, value, self._paths(self.split(path)[0]))
            else:
                yield written, value

    def with_own_draws(self) -> Setup:
        """An array draws its elements' settings itself, so it is told their distributions."""
        own: dict[str, dict[str, Any]] = {owner: {} for owner in self.stimuli}
        for path in [path for path in self.random if path not in self.undecided]:
            owner, setting = self.split(path)
            own[owner][setting] = self.random[path]
        stimuli = {owner: each.drawing(own[owner]) for owner, each in self.stimuli.items()}
        if all(stimuli[owner] is each for owner, each in self.stimuli.items()):
            return self
        companions = {
            name: each.model_copy(update={"stimulus": stimuli[name]})
            for name, each in self.companions.items()
        }
        return replace(self, stimulus=stimuli[STIMULUS], companions=companions)

    @cached_property
    def undecided(self) -> dict[str, Undecided]:
        """The part of `random` that the trial decides, and logs."""

        def for_each_element(path: str, random: Undecided) -> bool:
            owner, setting = self.split(path)
            many = isinstance(random, Random) and random.per != "trial" and owner in self.stimuli
            return many and self.stimuli[owner].draws_itself(setting)

        return {
            path: each for path, each in self.random.items() if not for_each_element(path, each)
        }

    def is_of_each_item(self, path: str, random: Random) -> bool:
        """Whether a random setting is drawn for every item of a stream."""
        owner, setting = self.split(path)
        companion = self.companions.get(owner)
        if not (companion and companion.every_ms) or random.per == "trial":
            return False
        return setting not in type(companion).model_fields

    def checked_path(self, written: str) -> str:
        path = path_of(tuple(written.split(".")))
        owner, setting = self.split(path)
        if setting not in self._settings_of(owner):
            paths = [p for each in {*self.stimuli, *_SECTIONS} for p in self._paths(each)]
            others = self._paths(owner)
            hint = did_you_mean(path, sorted(paths)) or f"use {', '.join(others)}"
            raise Mistake(f"unknown key, or path; {hint}", written)
        return path

    def split(self, path: str) -> tuple[str, str]:
        """The section or companion that a path begins with, and the rest."""
        owner, _, setting = path.partition(".")
        named = setting and (owner in _SECTIONS or owner in self.companions)
        return (owner, setting) if named else (STIMULUS, path)

    def value(self, path: str) -> Any:
        """As JSON data. `None` for a setting that has no one value, or is the observer's own."""
        owner, setting = self.split(path)
        if any(is_within(drawn, path) for drawn in self.random):
            return None
        if owner == "observer":
            return self.observer.get(setting)
        return at_path(self._holder(owner, setting).model_dump(mode="json"), setting)

    def axis_of(self, path: str) -> Axis:
        owner, setting = self.split(path)
        if owner == "observer":
            return axis_named(setting.replace(".", "_"))
        holder = self._holder(owner, setting)
        if isinstance(holder, Stimulus):
            axis = holder.axis_of(setting)
        elif (axis := measure_of(type(holder), setting)) is None:
            raise ValueError(f"{path} is not a setting that takes a number")
        if owner in self.companions:
            axis["name"] = f"{owner.capitalize()} {in_a_sentence(axis['name'])}"
        return axis

    def scope(self, path: str) -> Scope:
        owner, setting = self.split(path)
        if owner == STIMULUS:
            return "target"
        if owner == "timing":
            return "presentation" if setting in OF_A_PRESENTATION else "trial"
        if owner == "observer" or isinstance(companion := self.companions[owner], Before):
            return "trial"
        own = companion.follow_target and self._holder(owner, setting) is companion.stimulus
        if not own and getattr(companion, "during", None) in ("trial", "block"):
            return "trial"
        return "target" if own else "presentation"

    @cached_property
    def stimuli(self) -> dict[str, Stimulus]:
        """By the owner of their paths."""
        return {STIMULUS: self.stimulus} | {n: c.stimulus for n, c in self.companions.items()}

    @property
    def extent_deg(self) -> float:
        """The width of the target together with the companions that follow it."""
        widths = [
            each.stimulus.extent_deg + 2 * abs(each.stimulus.position_deg[0])
            for each in self.companions.values()
            if each.follow_target
        ]
        return max([self.stimulus.extent_deg, *widths])

    def _holder(self, owner: str, setting: str) -> BaseModel:
        if owner == "timing":
            return self.timing
        companion = self.companions.get(owner)
        if companion and setting in type(companion).model_fields:
            return companion
        return self.stimuli[owner]

    def _with(self, owner: str, values: dict[str, Any]) -> Setup:
        if owner == "observer":
            return replace(self, observer={**self.observer, **values})
        if owner == "timing":
            return replace(self, timing=self.timing.varied(values))
        if owner == STIMULUS:
            stimulus = self.stimulus.varied(values)
            setup = replace(self, stimulus=stimulus)
            for name, companion in self.companions.items():
                if stimulus.background != self.stimulus.background:
                    background = companion.stimulus.background_changes(stimulus.background)
                    setup = setup._with(name, background)
            return setup
        companion = self.companions[owner]
        own = {key: values.pop(key) for key in type(companion).model_fields if key in values}
        settings = dict(companion) | own | {"stimulus": companion.stimulus.varied(values)}
        changed = companion.model_validate(settings, strict=True)
        return replace(self, companions={**self.companions, owner: changed})

    def _settings_of(self, owner: str) -> list[str]:
        if owner in _SECTIONS:
            return _paths_in(_SECTIONS[owner])
        stimulus, companion = self.stimuli[owner], self.companions.get(owner)
        own = [*_paths_in(type(stimulus)), "position_deg.x", "position_deg.y"]
        own += ["background_xy.x", "background_xy.y"]
        own += stimulus.further_paths()
        return own + (_paths_in(type(companion)) if companion else [])

    def _paths(self, owner: str) -> list[str]:
        return [f"{owner}.{setting}".removeprefix(".") for setting in self._settings_of(owner)]


@cache
def _paths_in(model: type[BaseModel]) -> list[str]:
    paths = []
    for name, setting in model.model_fields.items():
        if name not in ("kind", "stimulus"):
            inner = (path for kind in models_in(setting.annotation) for path in _paths_in(kind))
            paths += [name, *(f"{name}.{path}" for path in inner)]
    return list(dict.fromkeys(paths))
