"""One trial as pictures for an ordinary screen: a few frames on a time axis, or all of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...analysis.plotting import BLUE, GREY, ORANGE
from ...stimuli.frames import Scene, flatten, limits
from ...stimuli.geometry import Box
from ..monitor import Monitor
from ..stereo.booth import Eyes
from .timeline import Phase, Span

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FAINT = 0.4
"""Pictures that reach less than this contrast are raised to it, so that they can be seen."""
OPEN_S = 0.5
"""How much is shown of a phase that lasts until the answer."""
_ROW = 0.09
_COLOURS = {"target": BLUE, "before": ORANGE, "after": ORANGE}


@dataclass(frozen=True)
class Strip:
    monitor: Monitor
    phases: Sequence[tuple[Phase, Scene]]
    """Those that last a frame or more."""

    @property
    def _scenes(self) -> list[Scene]:
        return [each for _, scene in self.phases for each in scene.eyes or [scene]]

    @cached_property
    def box(self) -> Box:
        """The part of the screen in which anything but the photodiode patch happens."""
        end = -1 if self.monitor.photodiode and not self.monitor.stereo else None
        boxes = [each.box for s in self._scenes for each in (*s.pictures, *s.above[:end], *s.aids)]
        screen = Eyes(self.monitor).screens[0] if self.monitor.stereo else self.monitor.geometry
        box = reduce(Box.joined, boxes, Box(screen.width_px // 2, screen.height_px // 2, 1, 1))
        side = max(box.width, box.height)
        # Not so flat or so tall that a frame of the strip would be a sliver.
        across, up = (max(side * 2 // 3 - length, 0) // 2 for length in (box.width, box.height))
        box = Box(box.left - across, box.top - up, box.width + 2 * across, box.height + 2 * up)
        return box.grown(round(0.3 / self.monitor.geometry.pixel_deg))

    @cached_property
    def boost(self) -> int:
        reached = [
            np.abs(light / scene.background_cd_m2 - 1).max()
            for scene in self._scenes
            for layer in scene.pictures
            for light in limits(scene, layer.box)
            if np.all(scene.background_cd_m2)
        ]
        return max(int(FAINT / (max(reached, default=0) or FAINT)), 1)

    def image(self, scene: Scene, frame: int, box: Box | None = None) -> NDArray:
        """Encoded for an ordinary screen, whose white stands for the monitor's. The left and
        the right eye's pictures stand side by side."""
        if scene.eyes:
            left, right = (self.image(each, frame, box) for each in scene.eyes)
            return np.hstack([left, np.full_like(left[:, : left.shape[1] // 40 + 1], 255), right])
        light = flatten(scene, box or self.box, frame, self.boost) / self.monitor.curve_cd_m2[-1]
        return (255 * np.clip(light, 0, 1).astype(np.float32) ** (1 / 2.2) + 0.5).astype(np.uint8)

    def length(self, scene: Scene) -> int:
        return scene.frames or max(scene.moments) + round(OPEN_S * self.monitor.refresh_hz)

    def draw(self, axes: Axes, most_frames: int) -> None:
        """Frames in a row, each with a line to its moment on the axis below."""
        frame_ms = 1000 / self.monitor.refresh_hz
        starts = [0, *itertools.accumulate(self.length(scene) for _, scene in self.phases)]
        moving = sum(changes(scene) for _, scene in self.phases)
        each = min(1 + max(most_frames - len(self.phases), 0) // max(moving, 1), 3)
        shown = [
            (start + frame, _name(phase, scene, frames, frame, frame_ms), self.image(scene, frame))
            for start, (phase, scene) in zip(starts, self.phases, strict=False)
            for frames in [_telling_frames(phase, scene, each)]
            for frame in frames
        ]
        slot = 1 / max(len(shown), 6)
        for index, (frame, name, image) in enumerate(shown):
            middle = (index + 0.5) / len(shown)
            picture = axes.inset_axes((middle - 0.47 * slot, 0.25, 0.94 * slot, 0.62), anchor="S")
            picture.imshow(image)
            picture.set_title(name, fontsize="small", pad=2)
            picture.set_axis_off()
            times = [middle * starts[-1] * frame_ms, (frame + 0.5) * frame_ms]
            axes.plot(times, [0.25, 0.06], color=GREY, linewidth=0.6)
        for (start, end), (phase, _) in zip(itertools.pairwise(starts), self.phases, strict=True):
            colour = _COLOURS.get(phase.kind, "#dddddd")
            span = [(start * frame_ms, (end - start) * frame_ms)]
            axes.broken_barh(span, (0, 0.06), facecolor=colour, edgecolor="white", linewidth=0.3)
        rows = self._own_times([start * frame_ms for start in starts])
        places = [-(row + 0.5) * _ROW for row in range(len(rows))]
        for place, spans in zip(places, rows.values(), strict=True):
            bar = place - 0.35 * _ROW, 0.7 * _ROW
            axes.broken_barh(sorted(spans), bar, facecolor=ORANGE, edgecolor="white", linewidth=0.3)
        axes.set(xlim=(0, starts[-1] * frame_ms), ylim=(-len(rows) * _ROW, 1), xlabel="Time (ms)")
        axes.set_yticks(places, list(rows), fontsize="small")
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)

    def _own_times(self, starts_ms: Sequence[float]) -> dict[str, set[tuple[float, float]]]:
        """By companion, the start and length of each time that is not that of a phase."""
        rows: dict[str, set[tuple[float, float]]] = {}
        for start, (phase, _) in zip(starts_ms, self.phases, strict=False):
            for each in (each for each in phase.shown if each.span or each.lasts):
                span = each.span or Span(0, starts_ms[-1])
                rows.setdefault(str(each.companion), set()).add((span.onset_ms, span.length_ms))
            for event in phase.events:
                if event.tone:
                    sounds = start + event.after_ms, event.tone.duration_ms
                    rows.setdefault("tone", set()).add(sounds)
        return rows

    def film(self, most_frames: int) -> Iterator[tuple[NDArray, int]]:
        """Each different frame, and for how many refreshes it stays. Long phases are cut."""
        for _, scene in self.phases:
            length = min(self.length(scene), most_frames)
            if changes(scene) or len(set(scene.envelope)) > 1:
                yield from ((self.image(scene, frame), 1) for frame in range(length))
            else:
                yield from [(self.image(scene, 0), scene.aids_from)] * bool(scene.aids_from)
                yield self.image(scene, scene.aids_from), length - scene.aids_from


def moves(scene: Scene) -> bool:
    return any(layer.moves for layer in scene.pictures)


def changes(scene: Scene) -> bool:
    return moves(scene) or len(scene.moments) > 1


def strongest_frame(scene: Scene) -> int:
    """The first on which the envelope, and any flicker, are near their peak."""
    frames = np.arange(len(scene.envelope))
    flicker = max((layer.flicker for layer in scene.pictures), default=0)
    strength = np.cos(2 * np.pi * flicker * frames) * scene.envelope
    return int(np.argmax(strength >= strength.max() - 0.01))


def _telling_frames(phase: Phase, scene: Scene, count: int) -> list[int]:
    """A quarter of a cycle apart, or one image of a film, so that the motion can be followed.

    Where stimuli come and go, it is their onsets. A stream's give way to those of others.
    """
    if len(scene.moments) > 1:
        names = [each.companion for each in phase.shown]
        onsets = [
            (names.count(name) > 1, max(layer.start, 0))
            for name, layer in zip(names, (scene.eyes or [scene])[0].pictures, strict=True)
        ]
        return sorted(list(dict.fromkeys(frame for _, frame in sorted(onsets)))[: max(count, 2)])
    if not scene.pictures:
        return [(scene.frames or 0) // 2 + scene.aids_from]
    rate = max(abs(layer.drift) + layer.flicker for layer in scene.pictures)
    held = max(layer.frames_per_image for layer in scene.pictures)
    step = max(round(0.25 / rate), 1) if rate else held
    first = max(strongest_frame(scene), scene.aids_from)
    frames = [first + step * n for n in range(count if moves(scene) else 1)]
    return [frame for frame in frames if frame < (scene.frames or frame + 1)]


def _name(phase: Phase, scene: Scene, frames: Sequence[int], frame: int, frame_ms: float) -> str:
    """Of one of the frames that are shown of a phase."""
    if frame != frames[0] and len(scene.moments) == 1:
        return f"the same,\n{(frame - frames[0]) * frame_ms:.0f} ms later"
    pictures = (scene.eyes or [scene])[0].pictures
    on = [each for each, its in zip(phase.shown, pictures, strict=True) if its.is_on(frame)]
    names = dict.fromkeys(each.companion or each.role for each in on if not each.lasts)
    duration_ms = min((each.span.length_ms for each in on if each.span), default=phase.duration_ms)
    duration = "until the answer" if duration_ms is None else f"{duration_ms:.4g} ms"
    return f"{' + '.join(names) or phase.kind}\n{duration}"
