"""Where on the screen any trial of a condition can show something.

Brackets, the fixation cross and empty apertures follow from this, and never from the trial at
hand. Otherwise they would give its level or its right answer away.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from ...stimuli.geometry import Box, Screen
from ..design.conditions import Variant
from ..design.covering import at_random, covering_trials
from ..design.trial import Trial
from ..stereo.views import seen_backdrop, seen_layer
from ..stimulus_settings.base import Draw
from ..tasks.block import Block
from .timeline import Phase, Shown, blamed_on

_INSIDE_THE_BOX = {"contrast", "phase_deg", "slant_deg", "tilt_deg", "coherence", "direction_deg"}
_INSIDE_THE_BOX |= {"disparity_slant_deg", "conflict_deg", "behind_mm", "figure_disparity_deg"}
"""Settings that change a picture but neither its outline nor its backdrop."""


@dataclass(frozen=True)
class Reach:
    block: Block
    variant: Variant
    screen: Screen
    refresh_hz: float

    @classmethod
    def of(cls, trial: Trial, screen: Screen, refresh_hz: float) -> Reach:
        """Worked out once, by `check`, and not in the gap before a trial."""
        screen = replace(screen, eye_mm=abs(screen.eye_mm))
        fresh = cls(trial.task, trial.variant, screen, refresh_hz)
        return trial.variant.kept.setdefault((screen, refresh_hz), fresh)

    def covers(self, box: Box, names: Iterable[str | None] | None = None) -> bool:
        """Whether anything, or any of these companions, can lie on a box."""
        names = self._boxes if names is None else names
        return any(each.overlaps(box) for name in names for each in self._boxes.get(name, ()))

    def hides_the_cross(self, box: Box, phase: Phase | None = None) -> bool:
        """In any phase, or in this one. The cross lies on top of what lasts through the trial."""
        names = {each.companion for each in phase.shown} if phase else set(self._boxes)
        lasting = {each.companion for each in self._trials[0].timeline()[0].shown}
        return self.covers(box, names - lasting)

    @cached_property
    def places(self) -> list[tuple[Box, int]]:
        """For each target from the left, the box round it and all that is shown with it, and the
        pixels to keep clear of that. Where those of neighbours would meet, there is one for all."""
        found: dict[int, set[Box]] = {}
        clearance_deg = 0.0
        for phase in (p for trial in self._trials for p in trial.timeline() if p.kind == "target"):
            targets = [each.target for each in phase.shown if each.companion is None]
            for shown, (place, target) in itertools.product(phase.shown, enumerate(targets)):
                # A companion that follows no target belongs to every place.
                if shown.target in (None, target):
                    found.setdefault(place, set()).update(self._outlines(shown))
                    clearance_deg = max(clearance_deg, shown.stimulus.clearance_deg)
        boxes = [reduce(Box.joined, each) for each in found.values()]
        clear = round(clearance_deg / self.screen.pixel_deg)
        if any(a.grown(clear + 1).overlaps(b.grown(clear)) for a, b in itertools.pairwise(boxes)):
            boxes = [reduce(Box.joined, boxes)]
        return [(box, clear) for box in boxes]

    @property
    def radius_deg(self) -> float:
        """Half the longest side of any target."""
        return max(max(b.width, b.height) for b in self._boxes[None]) * self.screen.pixel_deg / 2

    @cached_property
    def has_fixed_apertures(self) -> bool:
        """Whether the targets' backdrops are the same at every level and for every answer."""
        typical: dict[str, Trial] = {}
        for trial in covering_trials(self.block, self.variant):
            typical.setdefault(repr({**trial.fields, "trial_id": 0}), trial)
        intervals = (shown for trial in typical.values() for shown in trial.intervals)
        distinct = {tuple(map(_outline_key, shown)): shown for shown in intervals}
        looks = set()
        for shown in distinct.values():
            views = itertools.product(shown, self._screens)
            patches = ((seen_backdrop(s.stimulus, eye, s.position_deg), eye) for s, eye in views)
            looks.add(tuple((p.box, p.luminance_cd_m2.tobytes(), eye) for p, eye in patches if p))
        return len(looks) == 1

    @property
    def _screens(self) -> set[Screen]:
        """Those of both eyes, so that they get the same marks."""
        return {self.screen, replace(self.screen, eye_mm=-self.screen.eye_mm)}

    @cached_property
    def _trials(self) -> list[Trial]:
        covering = list(covering_trials(self.block, self.variant))
        # Side by side, those have every level, but not in every place.
        by_place = {
            (target.place, str(target.changes)): fields
            for fields in (self.block.constant_rows if len(covering[0].targets[0]) > 1 else ())
            for target in self.block.intervals(self.variant, fields)[0]
        }
        first = covering[0]
        placed = [replace(first, fields={**first.fields, **each}) for each in by_place.values()]
        return [*covering, *placed, *at_random(covering)]

    @cached_property
    def _boxes(self) -> dict[str | None, set[Box]]:
        """By companion. `None` stands for the targets."""
        boxes: dict[str | None, set[Box]] = {}
        for shown in (s for trial in self._trials for p in trial.timeline() for s in p.shown):
            boxes.setdefault(shown.companion, set()).update(self._outlines(shown))
        return boxes

    @cached_property
    def _known(self) -> dict[str, set[Box]]:
        return {}

    def _outlines(self, shown: Shown) -> set[Box]:
        if (key := _outline_key(shown)) not in self._known:
            with blamed_on(shown):
                self._known[key] = {box for eye in self._screens for box in self._drawn(shown, eye)}
        return self._known[key]

    def _drawn(self, shown: Shown, screen: Screen) -> Iterator[Box]:
        if backdrop := seen_backdrop(shown.stimulus, screen, shown.position_deg):
            yield backdrop.box
            return
        draw = Draw(0, None, np.random.default_rng(0), self.refresh_hz, frames=1, limits_only=True)
        for sample in range(len(shown.stimulus.versions())) or [None]:
            each = replace(draw, sample=sample)
            yield seen_layer(shown.stimulus, screen, shown.position_deg, each).box


def _outline_key(shown: Shown) -> str:
    return repr((shown.stimulus.model_dump(exclude=_INSIDE_THE_BOX), shown.position_deg))
