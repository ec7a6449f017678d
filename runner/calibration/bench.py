"""Patches and rulers on the screen, through the same path as the stimuli."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...experiments.keys import ESCAPE
from ...experiments.monitor import (
    GREYS,
    NOMINAL_CD_M2,
    GammaRamp,
    Monitor,
    Spectra,
    Verification,
)
from ...stimuli.colour import GUNS, XYZ, Gamut, chromaticity
from ...stimuli.frames import Scene
from ...stimuli.geometry import Box, Patch
from ...stimuli.marks import filled
from ...stimuli.text import default_font, text_patch
from ..devices.booth import Booth
from ..devices.photometer import CD_M2_PER_FOOT_LAMBERT, NotReadyError, Photometer
from ..storage.sidecar import timestamp
from .curve import DARK_SHARE
from .primaries import Chromaticities, Primaries, check_wavelengths, spectrum_cd_m2
from .steps import greys_to_read, measure_steps

SETTLE_S = 0.5
SURROUND_GREY = 186
"""About half of white. A fixed surround keeps a monitor's power limiting out of the curve."""
ALWAYS_SEEN_GREY = 30
"""About 1% of white, which any USB instrument sees, unless it took light for darkness."""
CHECKED_AZIMUTHS_DEG = np.arange(0, 360, 45)
_TYPED = {digit: digit for digit in string.digits} | {"period": ".", "comma": "."}


class Bench:
    """Reads patches with a photometer or, with none, asks for each reading to be typed."""

    def __init__(self, booth: Booth, monitor: Monitor, photometer: Photometer | None) -> None:
        self._booth, self._monitor, self._photometer = booth, monitor, photometer
        side = monitor.height_px // 2
        self._patch = monitor.geometry.box_at((0, 0), side, side)

    def gamma_ramp(self) -> GammaRamp | None:
        return self._booth.desktop.gamma_ramp() if self._booth.desktop else None

    def read_greys(self, greys: Sequence[int], label: str = "Grey {:g}") -> Iterator[float | None]:
        """`None` is too dark to read."""
        # With a curve on which each grey's luminance is its own number, nothing is dithered.
        readings = self._read(GREYS.astype(float), greys, label)
        for grey, reading in zip(greys, readings, strict=True):
            zeroed = self._photometer and self._photometer.was_zeroed
            if zeroed and not reading and grey >= ALWAYS_SEEN_GREY:
                raise InputError(
                    f"the photometer saw no light at grey {grey}. Its cap must be on while it "
                    "calibrates itself, and off afterwards. Run the command again"
                )
            yield reading

    def read_gun(self, gun: str, levels: Sequence[int]) -> Iterator[float | None]:
        alone = np.outer(levels, np.array(GUNS) == gun)
        return self._read(GREYS.astype(float), list(alone), f"{gun.capitalize()} alone")

    def read_primaries(self) -> Primaries:
        """Their spectra if the instrument gives those, and else their chromaticities."""
        photometer, xy, spectra, nm = self._photometer, {}, {}, []
        assert photometer
        readings = self._read(GREYS.astype(float), [*255 * np.eye(3), 0], "")
        for name, reading in zip((*GUNS, "black"), readings, strict=True):
            if not (reading and photometer.xy):
                if name != "black":
                    raise InputError(f"the photometer read no colour for {name} at full output")
            elif found := photometer.spectrum():
                nm, power = found
                check_wavelengths(nm)
                # Instruments give power in their own units, such as per band.
                scale = reading / spectrum_cd_m2(nm, power)
                spectra[name] = [float(f"{scale * each:.6g}") for each in power]
            else:
                xy[name] = photometer.xy
        if spectra:
            return Spectra(wavelength_nm=nm, **spectra)
        return Chromaticities([xy[gun] for gun in GUNS], xy.get("black"))

    def verify(self, monitor: Monitor, count: int) -> Verification:
        curve_cd_m2, gamut = monitor.curve_cd_m2, monitor.gamut
        greys = np.linspace(curve_cd_m2[0], curve_cd_m2[-1], count).tolist()
        shown = [*greys, *(_colours_to_check(gamut) if gamut.primaries else ())]
        asked, measured, asked_xy, measured_xy = [], [], [], []
        readings = self._read(monitor.gun_curves_cd_m2, shown, "Check")
        for value, reading in zip(shown, readings, strict=True):
            xyz = gamut.values(XYZ, value) if np.ndim(value) else None
            luminance = value if xyz is None else xyz[1]
            if reading:
                asked.append(luminance)
                measured.append(reading)
                if xyz is not None and self._photometer and self._photometer.xy:
                    asked_xy.append(chromaticity(xyz).round(5).tolist())
                    measured_xy.append(np.round(self._photometer.xy, 5).tolist())
            elif luminance > DARK_SHARE * curve_cd_m2[-1]:
                raise InputError(
                    f"the photometer saw no light at {luminance:.3g} cd/m²; is it uncapped and "
                    "aimed at the patch? Then run the command again with --only verify"
                )
        worst = np.abs(np.subtract(measured, asked)).max() / np.ptp(curve_cd_m2)
        labels = chain(["Neighbouring grey {:g}"], repeat("Not clear yet, so again: grey {:g}"))
        steps = measure_steps(
            greys_to_read(curve_cd_m2, self.gamma_ramp()),
            lambda greys: (reading or 0.0 for reading in self.read_greys(greys, next(labels))),
            typed=self._photometer is None,
        )
        return Verification(
            date=timestamp(),
            asked_cd_m2=np.round(asked, 4).tolist(),
            measured_cd_m2=measured,
            worst_error=round(float(worst), 5),
            steps=steps,
            asked_xy=asked_xy or None,
            measured_xy=measured_xy or None,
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

    def aim(self, photometer: Photometer, reason: str = "") -> None:
        """Wait until the photometer is calibrated and points at the patch. Ask its unit if it
        cannot tell."""

        def ask(text: str, keys: Sequence[str] = ("space",), grey: int = 255) -> str:
            patch, now = filled(self._patch, NOMINAL_CD_M2[grey]), self._booth.display.now()
            return self._show(NOMINAL_CD_M2, patch, text, keys, since=now)

        self._booth.display.set_curve(NOMINAL_CD_M2)
        if photometer.cd_m2_per_unit is None:
            question = f"Which unit is the {photometer.name} set to?\nPress C for cd/m², F for fL."
            is_fl = ask(question, ["c", "f"]) == "f"
            photometer.cd_m2_per_unit = CD_M2_PER_FOOT_LAMBERT if is_fl else 1.0
        while request := photometer.request:
            # On black, a forgotten cap does the least harm.
            ask(f"{request}.\nThen press space.", grey=255 if "test patch" in request else 0)
            photometer.zero()
            reason = "Take the cap off, or turn the dial to measure a screen."
        ask(f"{reason}\nAim the photometer at the square, then press space.".strip())

    def _read(self, curve: NDArray, values: Sequence[Any], label: str) -> Iterator[float | None]:
        """A value is a luminance, or one for each gun."""
        self._booth.display.set_curve(curve)
        for number, value in enumerate(values, 1):
            shape = self._patch.height, self._patch.width, *np.shape(value)
            patch = Patch(self._patch, np.full(shape, value))
            if self._photometer:
                yield self._measure(self._photometer, curve, patch)
            else:
                prompt = f"{label.format(value)} ({number} of {len(values)}). Type the cd/m²"
                yield self._ask(curve, patch, prompt)

    def _measure(self, photometer: Photometer, curve: NDArray, patch: Patch) -> float | None:
        display = self._booth.display
        while True:
            (loaded,) = display.load([Scene(curve[SURROUND_GREY].mean(), [patch])])
            start = display.flip(loaded)
            while display.flip(loaded) < start + SETTLE_S:
                self._key((), start)
            try:
                return photometer.read()
            except NotReadyError as reason:
                self.aim(photometer, str(reason))
                display.set_curve(curve)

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
        # Below the patch or bar, however far down that reaches.
        top = max(patch.box.top + patch.box.height + height // 50, height * 3 // 4)
        area = Box(0, top, width, height - top)
        words = text_patch(
            text, area, size_px=height // 34, font=default_font(), luminance_cd_m2=curve.min()
        )
        (loaded,) = display.load([Scene(curve[SURROUND_GREY].mean(), [patch, words])])
        display.flip(loaded)
        while not (key := self._key(keys, since)):
            display.flip(loaded)
        return key

    def _key(self, keys: Sequence[str], since: float) -> str | None:
        press = self._booth.keyboard.press(keys, since, self._booth.display.now())
        if press and press.key == ESCAPE:
            raise InputError("stopped with Escape")
        return press.key if press else None


def _colours_to_check(gamut: Gamut) -> list[NDArray]:
    """Isoluminant hues around half of white, near the gamut's edge, and each gun alone."""
    ground = gamut.of_luminance((gamut.black_cd_m2 + gamut.white_cd_m2) / 2)
    steps = gamut.step(gamut.dkl(CHECKED_AZIMUTHS_DEG, 0, ground), ground)
    hues = [ground + 0.9 * gamut.room(ground, step) * step for step in steps]
    return [*hues, *map(gamut.named, GUNS)]
