"""Two eyes at one monitor: what an experiment needs of them, and what a sitting records."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...stimuli.frames import Scene
from ...stimuli.geometry import NotDisplayableError
from ...stimuli.stereoscope import CYAN, RED, Offset, Stereoscope
from ..config import Experiment
from ..design.covering import covering_trials
from ..keys import CLICK
from ..monitor import Monitor
from ..stimulus_settings.base import Stimulus, check_film_size
from .views import NO_STEREO

USUAL_IPD_MM = 63.0
"""For previews, pilots and simulations."""


def _stimuli(experiment: Experiment) -> Iterator[Stimulus]:
    for block in experiment.blocks:
        for trial in (t for each in block.variants for t in covering_trials(block, each)):
            yield from (shown.stimulus for phase in trial.timeline() for shown in phase.shown)


def needs_stereo(experiment: Experiment) -> bool:
    return any(each.needs_stereo for each in _stimuli(experiment))


def needs_ipd(experiment: Experiment) -> bool:
    return any(each.needs_ipd for each in _stimuli(experiment))


def stereo_problem(experiment: Experiment, monitor: Monitor) -> str | None:
    """What keeps the whole experiment off this monitor."""
    if monitor.stereo is None:
        return NO_STEREO if needs_stereo(experiment) else None
    keys = (key for block in experiment.blocks for keys in block.key_sets for key in keys)
    if monitor.stereo.kind == "side-by-side" and any(key.startswith(f"{CLICK}:") for key in keys):
        return "in a stereoscope only one eye sees the mouse's pointer; answer with keys"
    try:
        Eyes(monitor)
    except NotDisplayableError as error:
        return str(error)
    return None


@dataclass
class Eyes:
    """One observer's, in the stereoscope or behind the glasses of one monitor."""

    monitor: Monitor
    ipd_mm: float | None = None
    """`None` if it was not measured."""
    offset: Offset = (0, 0)
    """As they aligned the two pictures."""

    def __post_init__(self) -> None:
        stereo, photodiode = self.monitor.stereo, self.monitor.photodiode
        assert stereo is not None
        guns = (RED, CYAN) if stereo.red_eye == "left" else (CYAN, RED)
        self.stereoscope = Stereoscope(
            self.monitor.geometry,
            guns if stereo.kind == "anaglyph" else None,
            stereo.align_deg,
            tuple(stereo.field_deg or ()),
            photodiode.size_mm if photodiode else 0,
        )
        self.screens = self.stereoscope.screens(self.ipd_mm or USUAL_IPD_MM)

    def move(self, right: int, up: int) -> None:
        most = self.stereoscope.most_offset_px
        x, y = (min(max(a + b, -most), most) for a, b in zip(self.offset, (right, up), strict=True))
        self.offset = x, y

    def joined(
        self,
        left: Sequence[Scene],
        right: Sequence[Scene],
        ink_cd_m2: float,
        alike: bool = True,
    ) -> list[Scene]:
        """For the monitor. If `alike`, both eyes get one eye's marks and words: those of the eye
        with more apertures, on which the cross must stand out."""
        if self.stereoscope.guns and not all(each.is_grey for each in (*left, *right)):
            raise NotDisplayableError("an anaglyph can show only greys; use a mirror stereoscope")
        images = (layer.images_cd_m2 for scene in (*left, *right) for layer in scene.pictures)
        check_film_size(sum({id(each): each.size for each in images}.values()))
        leading = max(left, right, key=lambda scenes: sum(len(each.beneath) for each in scenes))
        # The photodiode's patch comes last, and has its place on the monitor already.
        end, pairs = -1 if self.monitor.photodiode else None, []
        for lead, *both in zip(leading, left, right, strict=True):
            marked = zip(both, [lead, lead] if alike else both, strict=True)
            pairs.append([replace(own, above=of.above[:end], aids=of.aids) for own, of in marked])
        scenes = self.stereoscope.joined(pairs, self.offset, ink_cd_m2)
        if not end:
            return scenes
        lit = zip(scenes, leading, strict=True)
        return [replace(each, above=[*each.above, lead.above[-1]]) for each, lead in lit]

    def for_log(self, aligned: bool) -> dict[str, Any]:
        """The sidecar's `stereo`, in a sitting."""
        field = self.stereoscope.field
        offset_deg = [
            round(math.degrees(2 * math.atan(px * pitch / 2 / field.distance_mm)), 5)
            for px, pitch in zip(self.offset, field.pitch_mm, strict=True)
        ]
        boxes = self.stereoscope.boxes(self.offset)
        return {
            "ipd_mm": self.ipd_mm,
            "assumed_ipd_mm": None if self.ipd_mm else USUAL_IPD_MM,
            "field_deg": [round(side, 3) for side in field.span_deg],
            "centres_px": [[b.left + b.width // 2, b.top + b.height // 2] for b in boxes],
            "offset_px": list(self.offset) if aligned else None,
            "offset_deg": offset_deg if aligned else None,
        }
