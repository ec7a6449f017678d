"""Patches and rulers on the screen, through the same path as the stimuli."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.keys import ESCAPE
from ...experiments.monitor import GREYS, NOMINAL_CD_M2, Monitor, Verification
from ...stimuli.frames import Scene
from ...stimuli.geometry import Box, Patch
from ...stimuli.marks import filled
from ...stimuli.text import default_font, text_patch
from ..devices.booth import Booth
from ..devices.photometer import CD_M2_PER_FOOT_LAMBERT, Photometer
from ..storage.sidecar import timestamp
from .curve import DARK_SHARE

SETTLE_S = 0.5
SURROUND_GREY = 186
"""About half of white. A fixed surround keeps a monitor's power limiting out of the curve."""
_TYPED = {digit: digit for digit in string.digits} | {"period": ".", "comma": "."}


class Bench:
    """Reads patches with a photometer or, with none, asks for each reading to be typed."""

    def __init__(self, booth: Booth, monitor: Monitor, photometer: Photometer | None) -> None:
        self._booth, self._monitor, self._photometer = booth, monitor, photometer
        side = monitor.height_px // 2
        self._patch = monitor.geometry.box_at((0, 0), side, side)

    def read_greys(self, greys: Sequence[int]) -> Iterator[float | None]:
        """`None` is too dark to read."""
        # With a curve on which each grey's luminance is its own number, nothing is dithered.
        return self._read(GREYS.astype(float), greys, "Grey {:g}")

    def verify(self, curve_cd_m2: NDArray, count: int) -> Verification:
        shown = np.linspace(curve_cd_m2[0], curve_cd_m2[-1], count).tolist()
        asked, measured = [], []
        for luminance, reading in zip(shown, self._read(curve_cd_m2, shown, "Check"), strict=True):
            if reading:
                asked.append(luminance)
                measured.append(reading)
            elif luminance > DARK_SHARE * curve_cd_m2[-1]:
                raise InputError(
                    f"the photometer saw no light at {luminance:.3g} cd/m²; is it uncapped and "
                    "aimed at the patch? Then run the command again with --only verify"
                )
        worst = np.abs(np.subtract(measured, asked)).max() / np.ptp(curve_cd_m2)
        return Verification(
            date=timestamp(),
            asked_cd_m2=np.round(asked, 4).tolist(),
            measured_cd_m2=measured,
            worst_error=round(float(worst), 5),
        )

    def measure_size(self) -> tuple[float, float]:
        """The screen's width and height in mm, from a ruler held to two bars."""
        self._booth.display.set_curve(NOMINAL_CD_M2)
        monitor, sizes = self._monitor, []
        for across, pixels, mm in (
            (True, monitor.width_px, monitor.width_mm),
            (False, monitor.height_px, monitor.height_mm),
        ):
            length, thickness = round(pixels * 0.6), max(monitor.height_px // 100, 2)
            shape = (length, thickness) if across else (thickness, length)
            bar = filled(monitor.geometry.box_at((0, 0), *shape), NOMINAL_CD_M2[0])
            expected = mm * length / pixels
            prompt = f"This bar should be {expected:.1f} mm long. Type what your ruler says, in mm"
            while not 0.5 < (typed := self._ask(NOMINAL_CD_M2, bar, prompt)) / expected < 2:
                prompt = f"{typed:g} is far from {expected:.1f}. Type the bar's length in mm"
            sizes.append(round(typed * pixels / length, 1))
        return sizes[0], sizes[1]

    def _read(self, curve: NDArray, values: Sequence[float], label: str) -> Iterator[float | None]:
        display = self._booth.display
        display.set_curve(curve)
        for number, value in enumerate(values, 1):
            patch = filled(self._patch, value)
            if self._photometer is None:
                prompt = f"{label.format(value)} ({number} of {len(values)}). Type the cd/m²"
                yield self._ask(curve, patch, prompt)
                continue
            (loaded,) = display.load([Scene(curve[SURROUND_GREY], [patch])])
            start = display.flip(loaded)
            while display.flip(loaded) < start + SETTLE_S:
                self._key((), start)
            yield self._photometer.read()

    def aim(self, photometer: Photometer) -> None:
        """Wait until the photometer points at the patch, and ask its unit if it cannot tell."""
        self._booth.display.set_curve(NOMINAL_CD_M2)
        patch = filled(self._patch, NOMINAL_CD_M2[-1])
        if photometer.cd_m2_per_unit is None:
            question = f"Which unit is the {photometer.name} set to?\nPress C for cd/m², F for fL."
            key = self._show(NOMINAL_CD_M2, patch, question, ["c", "f"])
            photometer.cd_m2_per_unit = CD_M2_PER_FOOT_LAMBERT if key == "f" else 1.0
        self._show(
            NOMINAL_CD_M2, patch, "Aim the photometer at the square, then press space.", ["space"]
        )

    def _ask(self, curve: NDArray, patch: Patch, prompt: str) -> float:
        typed, since = "", self._booth.display.now()
        while True:
            text = f"{prompt}, then Return:\n{typed}_"
            key = self._show(curve, patch, text, [*_TYPED, "backspace", "return"], since)
            if key == "return" and typed.strip("."):
                return float(typed)
            if key == "backspace":
                typed = typed[:-1]
            elif key in _TYPED and (typed + _TYPED[key]).count(".") < 2:
                typed += _TYPED[key]

    def _show(
        self, curve: NDArray, patch: Patch, text: str, keys: Sequence[str], since: float = 0
    ) -> str:
        display, width, height = (
            self._booth.display,
            self._monitor.width_px,
            self._monitor.height_px,
        )
        area = Box(0, height * 5 // 6, width, height // 6)
        words = text_patch(
            text, area, size_px=height // 34, font=default_font(), luminance_cd_m2=curve[0]
        )
        (loaded,) = display.load([Scene(curve[SURROUND_GREY], [patch, words])])
        display.flip(loaded)
        while not (key := self._key(keys, since)):
            display.flip(loaded)
        return key

    def _key(self, keys: Sequence[str], since: float) -> str | None:
        press = self._booth.keyboard.press(keys, since, self._booth.display.now())
        if press and press.key == ESCAPE:
            raise InputError("stopped with Escape")
        return press.key if press else None
