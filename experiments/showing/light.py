"""The light that a monitor can give. What needs more or less is refused, and never clipped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...stimuli.frames import Scene, extremes
from ...stimuli.geometry import NotDisplayableError
from ..monitor import Monitor
from ..stimulus_settings.colour import xy_of
from ..stimulus_settings.colouring import ground_of
from .gamut import beyond_the_gamut
from .timeline import Shown


class Light:
    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.black, self.white = monitor.curve_cd_m2[[0, -1]].tolist()

    def ground(self, cd_m2: float) -> float | tuple[float, ...]:
        self._check_range("the background", cd_m2, cd_m2)
        if xy_of(cd_m2) is None:
            return cd_m2
        guns = ground_of(cd_m2, self.monitor.gamut)
        if not self._within(guns.min(), guns.max()):
            raise NotDisplayableError(
                f"background_xy {xy_of(cd_m2)} at {cd_m2:g} cd/m² is outside the gamut; choose a "
                "paler colour, or a lower luminance"
            )
        return tuple(guns.tolist())

    def check(self, scene: Scene, shown: Sequence[Shown], of: Sequence[int] = ()) -> None:
        """Under every picture, or under those that are at the places `of` among them."""
        boxes = [layer.box for layer in scene.pictures]
        # A stream shows the same pictures again and again.
        looks = [(id(layer.images_cd_m2), layer.box) for layer in scene.pictures]
        for on in {
            tuple(looks[place] for place in on): on for on in scene.moments.values()
        }.values():
            together = replace(scene, pictures=[scene.pictures[place] for place in on])
            for box in dict.fromkeys(boxes[place] for place in on if place in of or not of):
                there = [shown[place] for place in on if boxes[place].overlaps(box)]
                what = " plus ".join(each.companion or f"level {each.level:g}" for each in there)
                ends, stimuli = extremes(together, box), [each.stimulus for each in there]
                if not self._within(*ends) and any(each.has_colour for each in stimuli):
                    why = beyond_the_gamut(what, stimuli, together, box, self.monitor.gamut)
                    raise NotDisplayableError(why)
                self._check_range(what, *ends)

    def _within(self, low: float, high: float) -> bool:
        rounding = 1e-6 * self.white
        return self.black - rounding <= low and high <= self.white + rounding

    def _check_range(self, what: str, low: float, high: float) -> None:
        if not self._within(low, high):
            asked = f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
            raise NotDisplayableError(
                f"{what} needs {asked} cd/m², but the monitor gives {self.black:.4g} to "
                f"{self.white:.4g}; lower the contrast or change the luminances"
            )
