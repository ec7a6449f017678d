"""From a trial or a notice to the frames on one monitor. No window is needed for this."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..stimuli.colour import SRGB_LUMINANCE
from ..stimuli.envelopes import frame_count
from ..stimuli.frames import Scene, under
from ..stimuli.geometry import Box, NotDisplayableError, Patch, Screen
from ..stimuli.layers import Layer
from ..stimuli.marks import corner_marks, filled, fixation_cross
from ..stimuli.text import default_font, text_patch
from .config import Experiment, Texts
from .design.trial import Notice, Trial
from .monitor import Monitor
from .showing.aids import LINES_ON_SCREEN, Aids
from .showing.light import Light
from .showing.reach import Reach
from .showing.timeline import Phase, Shown, blamed_on
from .stereo.booth import Eyes
from .stereo.views import seen_backdrop, seen_layer
from .stimulus_settings.base import Draw, check_film_size
from .stimulus_settings.colouring import with_backdrop
from .stimulus_settings.shape import Shape

FRAMES_PAST_DEADLINE = 2
"""The screen is cleared on the first refresh after a deadline, so a film must last until then."""


class Composer:
    """Refuses what the monitor cannot show. Nothing is clipped.

    On a stereo monitor it has one of its own for each eye's `screen`, and joins their scenes.
    """

    def __init__(
        self,
        monitor: Monitor,
        font: Path | None = None,
        texts: Texts | None = None,
        ipd_mm: float | None = None,
        screen: Screen | None = None,
    ) -> None:
        self.only_checks = False
        """If so, a picture whose limits hold for every draw need not be drawn."""
        self.monitor, self.screen = monitor, screen or monitor.geometry
        self.eyes = Eyes(monitor, ipd_mm) if monitor.stereo and not screen else None
        screens = self.eyes.screens if self.eyes else ()
        self.of_each_eye = [Composer(monitor, font, texts, screen=each) for each in screens]
        self.light = Light(monitor)
        self._font = font or default_font()
        self._texts = texts or Texts()

    @classmethod
    def of(cls, experiment: Experiment, monitor: Monitor, ipd_mm: float | None = None) -> Composer:
        font = experiment.path(experiment.font) if experiment.font else None
        return cls(monitor, font, experiment.texts, ipd_mm)

    def joined(self, each_eye: Iterable[Sequence[Scene]], alike: bool = True) -> list[Scene]:
        """From the scenes of the left eye, and those of the right."""
        (left, right), eyes = each_eye, self.eyes
        assert eyes is not None
        return eyes.joined(left, right, self.ink(left[0].background_cd_m2), alike)

    def nonius(self, notice: Notice) -> Scene:
        """The lines with which the observer aligns the two pictures, over a notice."""
        assert self.eyes is not None
        lines = self.eyes.stereoscope.nonius(self.ink(notice.background_cd_m2))
        scenes = zip(lines, self.notice(notice).eyes, strict=True)
        ends = self._photodiode(lit=False)
        return self.joined(
            ([replace(s, above=[*own, *s.above, *ends])] for own, s in scenes), False
        )[0]

    def blank(self, background_cd_m2: float) -> Scene:
        if self.eyes:
            return self.joined([each.blank(background_cd_m2)] for each in self.of_each_eye)[0]
        ground = self.light.ground(background_cd_m2)
        return Scene(ground, above=self._photodiode(lit=False))

    def gap(self, trial: Trial) -> Scene:
        """The screen before a trial."""
        if self.eyes:
            return self.joined([each.gap(trial)] for each in self.of_each_eye)[0]
        blank = self.blank(trial.variant.test.background)
        above = self._cross(blank, ()) if trial.timing.keep_fixation else []
        first = trial.timeline()[0]
        staying = [each for each in first.shown if each.lasts == "block"]
        pictures = [self.layer(trial, first, each) for each in staying]
        if any(layer.moves for layer in pictures):
            raise NotDisplayableError("what lasts through the block must stand still")
        beneath, above = self.backdrops(staying), [*above, *blank.above]
        return Scene(blank.background_cd_m2, beneath, pictures, above)

    def scenes(self, trial: Trial) -> list[Scene]:
        """One for each phase of the trial's timeline."""
        if self.eyes:
            return self.joined(each.scenes(trial) for each in self.of_each_eye)
        hz = self.monitor.refresh_hz
        timeline = trial.timeline()
        if trial.refresh_hz != hz and any(phase.timed for phase in timeline):
            timeline = (trial := replace(trial, refresh_hz=hz)).timeline()
        blank, drawn = self.blank(trial.variant.test.background), self._layers(trial, timeline)
        # Empty apertures stay through fixation and blanks, so that only the dots come and go.
        reach = Reach.of(trial, self.screen, hz)
        apertures = self.backdrops(trial.intervals[0])
        stay = not apertures or reach.has_fixed_apertures
        apertures = apertures if stay else []
        crosses = self._crosses(trial, reach, drawn, self._cross(blank, apertures))
        marks = self._marks(reach, blank) if trial.task.marks_intervals() else []
        aids = Aids(reach, self._texts, self._font, self.ink(blank.background_cd_m2))

        scenes = []
        for phase, pictures, cross in zip(timeline, drawn, crosses, strict=True):
            is_target = phase.kind == "target"
            if is_target:
                apertures = self.backdrops([each for each in phase.shown if not each.companion])
            elif not stay:
                apertures = []
            companions = self.backdrops([each for each in phase.shown if each.companion])
            frames, (helping, after_ms) = phase.frames(hz), aids.of(trial, phase)
            scene = Scene(
                blank.background_cd_m2,
                beneath=[*apertures, *companions],
                pictures=pictures,
                above=[*cross, *marks * is_target, *self._photodiode(lit=is_target)],
                frames=frames,
                envelope=phase.gains(hz).tolist() if frames and phase.envelope else (1.0,),
                aids=helping,
                aids_from=frame_count(after_ms, hz),
            )
            self.light.check(scene, phase.shown)
            _check_fades(scene)
            scenes.append(scene)
        return scenes

    def notice(self, notice: Notice) -> Scene:
        if self.eyes:
            return self.joined([each.notice(notice)] for each in self.of_each_eye)[0]
        blank = self.blank(notice.background_cd_m2)
        width, height = self.screen.width_px, self.screen.height_px
        area, pictures = Box(width // 10, height // 20, width * 8 // 10, height * 9 // 10), []
        beneath, cross = [], self._cross(blank, ()) if notice.fixation else []
        if notice.within:
            staying = self.gap(notice.within)
            beneath, pictures = [*staying.beneath], staying.pictures
        if notice.example:
            first = next(p for p in notice.example.timeline() if p.kind == "target")
            first = replace(first, shown=tuple(each for each in first.shown if not each.span))
            beneath, pictures = (
                self.backdrops(first.shown),
                self._layers(notice.example, [first])[0],
            )
            self.light.check(Scene(blank.background_cd_m2, beneath, pictures), first.shown)
            top = max(picture.box.top + picture.box.height for picture in pictures)
            area = Box(area.left, top, area.width, height - top)
        elif notice.out_of_the_way:
            area = Box(area.left, height * 3 // 4, area.width, height // 4)
        ink = self.ink(notice.background_cd_m2)
        text = text_patch(
            notice.text,
            area,
            size_px=height // LINES_ON_SCREEN,
            font=self._font,
            luminance_cd_m2=ink,
        )
        return Scene(blank.background_cd_m2, beneath, pictures, [*cross, text, *blank.above])

    def ink(self, ground_cd_m2: float | tuple[float, ...]) -> float:
        """A luminance that stands out on this ground: dark on light, light on dark."""
        if isinstance(ground_cd_m2, tuple):
            ground_cd_m2 = float(SRGB_LUMINANCE @ ground_cd_m2)
        black = self.light.black
        span, above_black = self.light.white - black, ground_cd_m2 - black
        return black + (0.1 * above_black if above_black > 0.2 * span else 0.6 * span)

    def picture(self, trial: Trial, shown: Shown, frame: int = 0) -> Patch:
        """One stimulus by itself, before the time envelope."""
        phase = next(p for p in trial.timeline() if any(s.number == shown.number for s in p.shown))
        layer = self.layer(trial, phase, shown)
        scene = Scene(
            self.light.ground(shown.stimulus.background), self.backdrops([shown]), [layer]
        )
        self.light.check(scene, [shown])
        added = layer.at(frame)
        empty = under(scene, layer.box)
        return Patch(layer.box, added + (np.atleast_3d(empty) if added.ndim == 3 else empty))

    def layer(
        self,
        trial: Trial,
        phase: Phase,
        shown: Shown,
        only: int | None = None,
        before: Layer | None = None,
    ) -> Layer:
        """With `only`, a film is drawn on that one frame, which goes on from the one `before`."""
        hz, deadline_ms = self.monitor.refresh_hz, trial.timing.deadline_ms
        frames = phase.frames(hz)
        if frames is None and deadline_ms and not phase.question and only is None:
            frames = frame_count(deadline_ms, hz) + FRAMES_PAST_DEADLINE
        envelope = shown.span and shown.span.gains(hz).tolist()
        frames = len(envelope) if envelope is not None else None if shown.lasts else frames
        rng = trial.picture_rng(shown)
        draw = Draw(
            trial.seed,
            shown.sample,
            rng,
            hz,
            frames,
            phase.kind == "before",
            only,
            before and before.dots,
        )
        draw = replace(draw, limits_only=self.only_checks, gamut=self.monitor.gamut)
        with blamed_on(shown):
            layer = seen_layer(shown.stimulus, self.screen, shown.position_deg, draw)
        if shown.span and (backdrop := self._backdrop(shown)):
            layer = with_backdrop(layer, shown.stimulus, backdrop, self.monitor.gamut)
        steady, height = shown.lasts is not None, _height(trial, shown)
        return replace(layer, height=height, steady=steady, envelope=envelope)

    def _layers(self, trial: Trial, timeline: Sequence[Phase]) -> list[list[Layer]]:
        """What lasts through several phases is drawn once, and so is a shape that comes again."""
        hz, found, start, pixels = self.monitor.refresh_hz, [], 0, 0
        once: dict[object, Layer] = {}
        for phase in timeline:
            found.append([])
            for shown in phase.shown:
                if shown.stimulus.background != trial.variant.test.background:
                    raise NotDisplayableError(
                        "all that a trial shows shares one background; only a condition can "
                        "change it"
                    )
                if not (layer := once.get(key := _picture_key(shown))):
                    layer = self.layer(trial, phase, shown)
                    check_film_size(pixels := pixels + layer.images_cd_m2.size)
                if shown.span or shown.lasts:
                    once[key] = layer
                    onset = frame_count(shown.span.onset_ms, hz) if shown.span else 0
                    layer = replace(layer, start=onset - start)
                found[-1].append(layer)
            self._check_apart(list(zip(phase.shown, found[-1], strict=True)))
            start += phase.frames(hz) or 0
        return found

    def _check_apart(self, drawn: Sequence[tuple[Shown, Layer]]) -> None:
        targets = [layer.box for shown, layer in drawn if not shown.companion]
        # An eye's own screen keeps clear of the photodiode.
        corners = [] if self.screen.side else [patch.box for patch in self._photodiode(lit=False)]
        pairs = [*itertools.combinations(targets, 2)]
        pairs += itertools.product([layer.box for _, layer in drawn], corners)
        if any(a.overlaps(b) for a, b in pairs):
            raise NotDisplayableError(
                "a stimulus overlaps its neighbour or the photodiode patch; raise spacing_deg, "
                "or make the stimulus smaller"
            )

    def backdrops(self, shown: Sequence[Shown]) -> list[Patch]:
        """One that comes and goes by itself is part of its stimulus's layer."""
        backdrops = (self._backdrop(each) for each in shown if not each.span)
        return [backdrop for backdrop in backdrops if backdrop]

    def _backdrop(self, shown: Shown) -> Patch | None:
        return seen_backdrop(shown.stimulus, self.screen, shown.position_deg, self.monitor.gamut)

    def _crosses(
        self, trial: Trial, reach: Reach, drawn: Sequence[list[Layer]], cross: list[Patch]
    ) -> list[list[Patch]]:
        """For each phase, the fixation cross if it is on."""
        timing, box, found = trial.timing, cross[0].box, []
        for phase, layers in zip(trial.timeline(), drawn, strict=True):
            # A staircase can put a stimulus where no listed level does.
            free = not any(layer.box.overlaps(box) and not layer.steady for layer in layers)
            if timing.keep_fixation:
                on = phase.kind == "before" or (free and not reach.hides_the_cross(box, phase))
            else:
                # A cross that no stimulus lies under stays, to hold the gaze.
                stays = timing.fixation_ms > 0 and free and not reach.hides_the_cross(box)
                on = stays or phase.kind == "fixation"
            found.append(cross if on else [])
        return found

    def _cross(self, blank: Scene, backdrops: Sequence[Patch]) -> list[Patch]:
        centre = self.screen.box_at((0, 0), 1, 1)
        ground = under(Scene(blank.background_cd_m2, backdrops), centre)[0, 0]
        ground = tuple(ground) if ground.ndim else ground
        return [fixation_cross(self.screen, self.ink(ground))]

    def _marks(self, reach: Reach, blank: Scene) -> list[Patch]:
        ink = self.ink(blank.background_cd_m2)
        return [mark for place in reach.places for mark in corner_marks(self.screen, *place, ink)]

    def _photodiode(self, lit: bool) -> list[Patch]:
        patch, screen = self.monitor.photodiode, self.monitor.geometry
        if patch is None:
            return []
        width, height = (max(round(patch.size_mm / pitch), 1) for pitch in screen.pitch_mm)
        left = 0 if patch.corner.endswith("left") else screen.width_px - width
        top = 0 if patch.corner.startswith("top") else screen.height_px - height
        return [
            filled(Box(left, top, width, height), self.light.white if lit else self.light.black)
        ]


def _height(trial: Trial, shown: Shown) -> int:
    """Companions `with` the target lie lowest, in the order written, and the target on top."""
    companions = trial.variant.setup.companions
    names = sorted(companions, key=lambda name: companions[name].section != "with")
    return [*names, None].index(shown.companion)


def _check_fades(scene: Scene) -> None:
    """A shape that covers fades from the background, so what it covers must fade with it."""

    def course(layer: Layer) -> tuple[int, Sequence[float]]:
        if layer.envelope is not None:
            return layer.start, layer.envelope
        return 0, (1.0,) if layer.steady else scene.envelope

    stacked = scene.stacked()
    for place, layer in enumerate(stacked):
        start, gains = course(layer)
        if layer.opacity is None or min(gains, default=1) == 1:
            continue
        for other in stacked[:place]:
            its_start, its = course(other)
            apart = other.envelope is not None and not -len(its) < its_start - start < len(gains)
            if other.box.overlaps(layer.box) and not apart and (its_start, its) != (start, gains):
                raise NotDisplayableError(
                    "under a shape with a luminance and an envelope, a stimulus with other times "
                    "would jump to the background; give the shape a `contrast`, or remove the "
                    "envelope"
                )


def _picture_key(shown: Shown) -> object:
    """A shape has nothing random, so equal items of one stream are one picture."""
    if shown.span and shown.item and isinstance(shown.stimulus, Shape):
        return shown.companion, shown.item[0], id(shown.stimulus), shown.position_deg
    return shown.number
