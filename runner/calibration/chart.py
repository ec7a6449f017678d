"""A calibration as a picture: the curve, and the error that its verification found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...analysis.plotting import BLUE, GREY, VERMILION
from ...analysis.results import Chart
from ...experiments.monitor import GREYS, Calibration
from ...stimuli.colour import GUNS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def calibration_chart(calibration: Calibration) -> Chart:
    def draw(figure: Figure) -> None:
        left, right = figure.subplots(1, 2)
        curve = np.array(calibration.curve_cd_m2)
        left.plot(GREYS, curve, color=BLUE, label="curve in use")
        readings = calibration.grey_levels, calibration.readings_cd_m2
        if calibration.grey_levels:
            left.plot(*readings, "o", color=VERMILION, markersize=3, label="readings")
        if colour := calibration.colour:
            for gun, shares, read in zip(GUNS, colour.shares, colour.readings_cd_m2, strict=True):
                light = curve[0] + (max(read) - curve[0]) * np.array(shares)
                left.plot(GREYS, light, color=f"tab:{gun}", linewidth=0.8, linestyle="--")
                left.plot(colour.levels, read, ".", color=f"tab:{gun}", label=f"{gun} alone")
                if not calibration.verification:
                    fitted = np.interp(colour.levels, GREYS, light)
                    errors = np.where(read, 100 * (read - fitted) / np.ptp(curve), np.nan)
                    right.plot(fitted, errors, ".", color=f"tab:{gun}")
        left.set(xlabel="Grey level", ylabel="Luminance (cd/m²)", title=calibration.date[:10])
        left.legend()
        if check := calibration.verification:
            wanted, got = check.asked_cd_m2, check.measured_cd_m2
            title = "Measured minus requested luminance"
        else:
            wanted, got = np.interp(readings[0], GREYS, curve), readings[1]
            title = "Readings minus the curve (not verified)"
        right.axhspan(-0.5, 0.5, color=GREY, alpha=0.15, linewidth=0, label="±0.5%")
        right.legend()
        right.plot(wanted, 100 * np.subtract(got, wanted) / np.ptp(curve), "o", color=BLUE)
        right.set(xlabel="Luminance (cd/m²)", ylabel="Error (% of range)", title=title)

    return Chart("calibration", "The luminance curve and its error", draw, size_in=(8.5, 3.4))
