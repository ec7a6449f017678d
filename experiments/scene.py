"""From a trial or a notice to the patches on one monitor. No window is needed for this."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..stimuli.envelopes import frame_count
from ..stimuli.geometry import Box, NotDisplayableError, Patch
from ..stimuli.marks import corner_marks, filled, fixation_cross
from ..stimuli.text import default_font, text_patch
from .config import Experiment
from .monitor import Monitor
from .stimulus_settings.base import Draw
from .timeline import Shown
from .trial import Notice, Stream, Trial


@dataclass(frozen=True)
class Scene:
    """Patches over a background, each laid on those before it. Only `pictures` fade."""

    background_cd_m2: float
    beneath: Sequence[Patch] = ()
    pictures: Sequence[Patch] = ()
    above: Sequence[Patch] = ()

    @property
    def patches(self) -> list[Patch]:
        return [*self.beneath, *self.pictures, *self.above]


@dataclass(frozen=True)
class Take:
    """A phase, ready to show."""

    scene: Scene
    gains: Sequence[float] | None
    """The pictures' share of full contrast on each frame. `None` lasts until the response."""


class Composer:
    """Refuses what the monitor cannot show. Nothing is clipped."""

    def __init__(self, monitor: Monitor, font: Path | None = None) -> None:
        self.monitor, self.screen = monitor, monitor.geometry
        self._black, self._white = monitor.curve_cd_m2[[0, -1]].tolist()
        self._font = font or default_font()

    @classmethod
    def of(cls, experiment: Experiment, monitor: Monitor) -> Composer:
        return cls(monitor, experiment.path(experiment.font) if experiment.font else None)

    def blank(self, background_cd_m2: float) -> Scene:
        self._check_range("the background", background_cd_m2, background_cd_m2)
        return Scene(background_cd_m2, above=self._photodiode(lit=False))

    def takes(self, trial: Trial) -> list[Take]:
        """One for each phase of the trial's timeline."""
        hz, timing = self.monitor.refresh_hz, trial.task.timing
        blank = self.blank(trial.variant.test.background)
        drawn = {interval[0].number: self._drawn(trial, interval) for interval in trial.intervals}
        # Empty apertures stay through fixation and blanks, so that only the dots come and go.
        first_backdrops, _ = drawn[0]
        cross = self._cross(blank, first_backdrops) if timing.fixation_ms else []
        boxes = [picture.box for _, pictures in drawn.values() for picture in pictures]
        # A cross that no stimulus lies under stays, to hold the gaze.
        kept = [] if cross and any(box.overlaps(cross[0].box) for box in boxes) else cross

        takes, backdrops = [], first_backdrops
        for phase in trial.timeline():
            if phase.shown:
                backdrops, pictures = drawn[phase.shown[0].number]
                above = [*kept, *self._marks(trial, blank, pictures), *self._photodiode(lit=True)]
                gains = None if phase.duration_ms is None else timing.gains(hz).tolist()
            else:
                pictures, above = [], [*(kept if takes else cross), *blank.above]
                frames = None if phase.duration_ms is None else frame_count(phase.duration_ms, hz)
                gains = None if frames is None else [0.0] * frames
            takes.append(Take(Scene(blank.background_cd_m2, backdrops, pictures, above), gains))
        return takes

    def notice(self, notice: Notice) -> Scene:
        blank = self.blank(notice.background_cd_m2)
        width, height = self.screen.width_px, self.screen.height_px
        area, pictures = Box(width // 10, height // 20, width * 8 // 10, height * 9 // 10), []
        if notice.example:
            _, pictures = self._drawn(notice.example, notice.example.intervals[0])
            top = max(picture.box.top + picture.box.height for picture in pictures)
            area = Box(area.left, top, area.width, height - top)
        elif notice.duration_ms:
            # Away from where the stimulus comes, so that it neither masks nor adapts.
            area = Box(area.left, height * 3 // 4, area.width, height // 4)
        ink = self.ink(notice.background_cd_m2)
        text = text_patch(
            notice.text, area, size_px=height // 34, font=self._font, luminance_cd_m2=ink
        )
        return Scene(blank.background_cd_m2, (), pictures, [text, *blank.above])

    def ink(self, ground_cd_m2: float) -> float:
        """A luminance that stands out on this ground: dark on light, light on dark."""
        span, above_black = self._white - self._black, ground_cd_m2 - self._black
        return self._black + (0.1 * above_black if above_black > 0.2 * span else 0.6 * span)

    def picture(self, trial: Trial, shown: Shown) -> Patch:
        draw = Draw(trial.seed, shown.sample, trial.rng(Stream.PICTURE, shown.number))
        picture = shown.stimulus.picture(shown.level, self.screen, shown.position_deg, draw)
        luminance = picture.luminance_cd_m2
        self._check_range(f"level {shown.level:g}", luminance.min(), luminance.max())
        return picture

    def _drawn(self, trial: Trial, interval: Sequence[Shown]) -> tuple[list[Patch], list[Patch]]:
        pictures = [self.picture(trial, shown) for shown in interval]
        pairs = itertools.combinations([*pictures, *self._photodiode(lit=False)], 2)
        if any(a.box.overlaps(b.box) for a, b in pairs):
            raise NotDisplayableError(
                "a stimulus overlaps its neighbour or the photodiode patch; raise spacing_deg, "
                "or make the stimulus smaller"
            )
        backdrops = (shown.stimulus.backdrop(self.screen, shown.position_deg) for shown in interval)
        return [backdrop for backdrop in backdrops if backdrop], pictures

    def _cross(self, blank: Scene, backdrops: Sequence[Patch]) -> list[Patch]:
        centre = self.screen.box_at((0, 0), 1, 1)
        ground = flatten(Scene(blank.background_cd_m2, backdrops), centre).mean()
        return [fixation_cross(self.screen, self.ink(ground))]

    def _marks(self, trial: Trial, blank: Scene, pictures: Sequence[Patch]) -> list[Patch]:
        if not trial.task.marks_intervals():
            return []
        ink = self.ink(blank.background_cd_m2)
        return [
            mark for picture in pictures for mark in corner_marks(self.screen, picture.box, ink)
        ]

    def _photodiode(self, lit: bool) -> list[Patch]:
        patch = self.monitor.photodiode
        if patch is None:
            return []
        width, height = (max(round(patch.size_mm / pitch), 1) for pitch in self.screen.pitch_mm)
        left = 0 if patch.corner.endswith("left") else self.screen.width_px - width
        top = 0 if patch.corner.startswith("top") else self.screen.height_px - height
        return [filled(Box(left, top, width, height), self._white if lit else self._black)]

    def _check_range(self, what: str, low: float, high: float) -> None:
        rounding = 1e-6 * self._white
        if low < self._black - rounding or high > self._white + rounding:
            asked = f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
            raise NotDisplayableError(
                f"{what} needs {asked} cd/m², but the monitor gives {self._black:.4g} to "
                f"{self._white:.4g}; lower the contrast or change the luminances"
            )


def flatten(scene: Scene, box: Box) -> NDArray:
    """The luminances of red, green and blue in a box, at full contrast."""
    canvas = np.full((box.height, box.width, 3), scene.background_cd_m2)
    for patch in (patch for patch in scene.patches if patch.box.overlaps(box)):
        left, top = patch.box.left - box.left, patch.box.top - box.top
        part = np.s_[max(-top, 0) : box.height - top, max(-left, 0) : box.width - left]
        under = canvas[max(top, 0) : top + patch.box.height, max(left, 0) : left + patch.box.width]
        opacity = 1 if patch.opacity is None else patch.opacity[part][..., None]
        under += opacity * (np.atleast_3d(patch.luminance_cd_m2[part]) - under)
    return canvas
