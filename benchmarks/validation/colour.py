"""Colour: what a calibration's errors do to cone contrasts, and recovery of threshold ellipses.

python -m benchmarks.validation.colour [RUNS]
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from psybooth.analysis.curves.fit import fit_curve
from psybooth.analysis.results import Table
from psybooth.experiments.monitor import GREYS, Spectra
from psybooth.runner.calibration.primaries import Chromaticities, colour_science, with_colour
from psybooth.stimuli.colour import Gamut

from .curves import detects

NM = np.arange(390.0, 781)
BANDS = {
    "LCD with white LEDs": [
        [(610, 55, 1), (450, 20, 0.02)],
        [(540, 70, 1)],
        [(449, 21, 1), (490, 60, 0.12)],
    ],
    "quantum dots": [[(630, 30, 1)], [(532, 32, 1)], [(450, 20, 1)]],
    "OLED": [[(620, 40, 1)], [(530, 45, 1)], [(460, 25, 1)]],
}
"""Made-up primaries: each band's centre, width at half height and height."""
SHARES = (GREYS / 255) ** np.array([[2.0], [2.3], [2.6]])
BLACK, WHITE = 0.2, 110.0
DIRECTIONS = {"L − M": [1, -1, 0], "S": [0, 0, 1], "L + M + S": [1, 1, 1]}


def _observer(name: str) -> NDArray:
    table = colour_science().MSDS_CMFS[name]
    return 683 * np.array([np.interp(NM, table.wavelengths, v) for v in table.values.T]).T


def _errors(bands: list, noise: float, by_spectra: bool, rng: np.random.Generator) -> list[float]:
    """The largest error of any cone's contrast, as a share of the 0.05 that was asked for."""
    xyz, cones = map(_observer, ("cie_2_1931", "Stockman & Sharpe 2 Degree Cone Fundamentals"))
    added = np.array([sum(h * 16 ** -(((NM - c) / w) ** 2) for c, w, h in gun) for gun in bands])
    d65 = (WHITE - BLACK) * np.array([0.9505, 1, 1.089])
    added *= np.linalg.solve((added @ xyz).T, d65)[:, None]
    black = added.sum(0) * BLACK / (WHITE - BLACK)
    levels = np.linspace(0, 255, 52).round().astype(int)
    read = BLACK + (added @ xyz)[:, 1:2] * SHARES[:, levels]
    read = read * rng.normal(1, noise, read.shape) + rng.normal(0, 5 * noise, read.shape)
    red, green, blue = (full := added + black).tolist()
    primaries = Spectra(wavelength_nm=NM.tolist(), red=red, green=green, blue=blue)
    if not by_spectra:
        primaries = Chromaticities(((full @ xyz)[:, :2] / (full @ xyz).sum(1)[:, None]).tolist())
    curve, made = with_colour(None, levels.tolist(), read, primaries)
    gamut, ground = (
        Gamut(*curve[[0, -1]], {"cones_2deg": np.array(made.cones_2deg)}),
        np.full(3, 50),
    )

    def seen(guns: NDArray) -> NDArray:
        asked = (guns - curve[0]) / np.ptp(curve)
        shown = [np.interp(*each) for each in zip(asked, made.shares, SHARES, strict=True)]
        return (black + shown @ added) @ cones

    wanted = 0.05 * np.array(list(DIRECTIONS.values()))
    got = np.array([seen(ground + step) / seen(ground) - 1 for step in gamut.step(wanted, ground)])
    return (np.abs(got - wanted).max(1) / 0.05).tolist()


def calibrations(runs: int, rng: np.random.Generator) -> Table:
    rows = []
    for by_spectra, noise in (True, 0), (False, 0), (True, 0.001), (True, 0.002), (True, 0.005):
        screens = list(BANDS.values()) * (runs if noise else 1)
        errors = np.array([_errors(bands, noise, by_spectra, rng) for bands in screens])
        ends = np.quantile(errors, [0.5, 0.95 if noise else 1], axis=0).T
        source = "spectra" if by_spectra else "chromaticities"
        rows.append([source, f"{noise:.1%}", *(f"{a:.1%}, {b:.1%}" for a, b in ends)])
    title = "Error of cone contrasts: median, and 95th centile (the worst, with no noise)"
    return Table(title, ["primaries", "noise", *DIRECTIONS], rows)


def ellipses(runs: int, rng: np.random.Generator) -> Table:
    even, steep = np.arange(0, 360, 45), np.array([0, 80, 90, 100, 180, 260, 270, 280])
    cases = {
        "8 to 1 at 90°, directions near it": (steep, 0.02, 0.0025, 90, 2),
        "8 to 1 at 90°": (even, 0.02, 0.0025, 90, 2),
        "3 to 1 at 30°": (even, 0.015, 0.005, 30, 2),
        "2 to 1 at 0°": (even, 0.01, 0.005, 0, 2),
        "a circle": (even, 0.01, 0.01, np.nan, 2),
        "a square": (even, 0.01, 0.01, np.nan, 50),
    }
    rows = []
    for name, (x, long, short, angle, power) in cases.items():
        turn = np.radians(x - np.nan_to_num(angle))
        parts = np.abs([np.cos(turn) / long, np.sin(turn) / short])
        threshold, results = 1 / np.linalg.norm(parts, power, axis=0), []
        for _ in range(runs):
            level = np.outer(threshold, np.geomspace(0.5, 2.2, 5).repeat(12))
            correct = detects(threshold[:, None], level, rng).astype(int).ravel()
            table = pd.DataFrame({"x": x.repeat(60), "level": level.ravel(), "correct": correct})
            results.append(fit_curve(table, kind="ellipse", over="x"))
        ends = np.array([[each.ci for each in r.parameters.values()] for r in results], float)
        truth = [long, short, angle][: 0 if power > 2 else 2 + (long > short)]
        covered = [np.mean((ends[:, i, 0] < t) & (t < ends[:, i, 1])) for i, t in enumerate(truth)]
        told = np.mean([r.parameters["long_direction"].grade == "measured" for r in results])
        doubted = np.mean([not result.summary().trusted for result in results])
        rows.append([name, ", ".join(f"{s:.0%}" for s in covered), f"{told:.0%}", f"{doubted:.0%}"])
    header = ["thresholds", "long, short, direction covered", "direction measured", "concern"]
    return Table(f"Ellipses from 8 × 60 trials, {runs} runs each", header, rows)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    print(calibrations(runs, np.random.default_rng(3)), flush=True)
    print(ellipses(runs, np.random.default_rng(3)))
