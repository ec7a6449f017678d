"""From cone contrasts and chromaticities to the light of a monitor's three guns.

Each gun's value runs from the monitor's black to its white, in cd/m², and is linear in that gun's
light. So three equal values are the grey of that luminance.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .geometry import NotDisplayableError

GUNS = "red", "green", "blue"
XYZ = "xyz"
CONES = {2: "cones_2deg", 10: "cones_10deg"}
"""The names of the spaces of Stockman & Sharpe's (2000) fundamentals, each with a peak of 1."""
LUMINOSITY = {2: (0.68990, 0.34832), 10: (0.69284, 0.34968)}
"""The weights of L and M in the luminous efficiency that goes with them (CIE, 2015)."""
SRGB_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
NAMED = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "cyan": (0, 1, 1),
    "magenta": (1, 0, 1),
    "orange": (1, 0.3, 0),
    "purple": (0.25, 0, 0.5),
    "pink": (1, 0.3, 0.5),
    "brown": (0.25, 0.07, 0.01),
    "white": (1, 1, 1),
    "black": (0, 0, 0),
}
"""Each gun's share of its full light."""
_SRGB = {
    XYZ: [[0.4124, 0.2126, 0.0193], [0.3576, 0.7152, 0.1192], [0.1805, 0.0722, 0.9505]],
    CONES[2]: [[0.2924, 0.092, 0.0101], [0.6973, 0.7068, 0.055], [0.0785, 0.1145, 0.5082]],
    CONES[10]: [[0.2772, 0.0865, 0.0097], [0.7157, 0.7291, 0.0489], [0.1098, 0.169, 0.4953]],
}
"""Of a typical screen whose primaries are sRGB's, and whose white is 1 cd/m²."""


@dataclass(frozen=True, eq=False)
class Gamut:
    """The last axis of every argument and result has three values."""

    black_cd_m2: float
    white_cd_m2: float
    primaries: Mapping[str, NDArray] | None = None
    """In each space, four rows: what red, green and blue add at full output, and black. `None` if
    only greys were calibrated."""

    def guns(self, space: str, values: ArrayLike) -> NDArray:
        per_cd_m2, black = self._in(space)
        return self.black_cd_m2 + (values - black) @ np.linalg.inv(per_cd_m2)

    def values(self, space: str, guns: ArrayLike) -> NDArray:
        per_cd_m2, black = self._in(space)
        return black + np.subtract(guns, self.black_cd_m2) @ per_cd_m2

    def of_luminance(self, cd_m2: float, xy: tuple[float, float] | None = None) -> NDArray:
        """With no chromaticity, a grey."""
        return np.full(3, float(cd_m2)) if xy is None else self.guns(XYZ, tristimulus(*xy, cd_m2))

    def named(self, name: str, cd_m2: float | None = None) -> NDArray:
        """Its luminance is only that which it would have on an sRGB screen."""
        shares, above_black = np.array(NAMED[name], float), self.white_cd_m2 - self.black_cd_m2
        if cd_m2 is not None:
            above_black = (cd_m2 - self.black_cd_m2) / (shares @ SRGB_LUMINANCE or 1)
        return self.black_cd_m2 + shares * above_black

    def step(self, cone_contrasts: ArrayLike, ground: NDArray, field_deg: int = 2) -> NDArray:
        """What the guns must add to `ground`."""
        space = CONES[field_deg]
        return np.multiply(cone_contrasts, self.values(space, ground)) @ np.linalg.inv(
            self._in(space)[0]
        )

    def dkl(
        self, azimuth_deg: ArrayLike, elevation_deg: ArrayLike, ground: NDArray, field_deg: int = 2
    ) -> NDArray:
        """The cone contrasts of a direction. Each axis has a pooled contrast of 1 (Brainard, 1996).

        Along the first, L and M trade so that luminance stays the same.
        """
        long, middle = LUMINOSITY[field_deg] * self.values(CONES[field_deg], ground)[:2]
        axes = np.array([[middle, -long, 0], [0, 0, 1], [1, 1, 1]])
        azimuth, elevation = np.broadcast_arrays(np.radians(azimuth_deg), np.radians(elevation_deg))
        flat = np.cos(elevation)
        along = np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)], -1)
        return along @ (axes / np.linalg.norm(axes, axis=1, keepdims=True))

    def room(self, ground: ArrayLike, added: ArrayLike) -> float:
        """The largest multiple of `added` that the guns can put on `ground`."""
        added = np.asarray(added)
        free = np.where(added > 0, self.white_cd_m2, self.black_cd_m2) - np.asarray(ground)
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.where(added == 0, np.inf, free / added).min())

    def _in(self, space: str) -> tuple[NDArray, NDArray]:
        if self.primaries is None:
            raise NotDisplayableError(
                "this needs calibrated colour, and the profile has only a calibration of greys; "
                "run `psybooth calibrate --colour`, or use a named colour such as `red`"
            )
        rows = self.primaries[space]
        return rows[:3] / (self.white_cd_m2 - self.black_cd_m2), rows[3]


def srgb_primaries(black_cd_m2: float, white_cd_m2: float) -> dict[str, NDArray]:
    spaces = {space: np.array(rows) for space, rows in _SRGB.items()}
    span = white_cd_m2 - black_cd_m2
    return {s: np.vstack([span * rows, black_cd_m2 * rows.sum(0)]) for s, rows in spaces.items()}


def tristimulus(x: float, y: float, cd_m2: float) -> NDArray:
    return cd_m2 / y * np.array([x, y, 1 - x - y])


def chromaticity(xyz: ArrayLike) -> NDArray:
    xyz = np.asarray(xyz)
    return xyz[..., :2] / xyz.sum(-1, keepdims=True)
