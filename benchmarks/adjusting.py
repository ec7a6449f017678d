"""`python -m benchmarks.adjusting`: the work of a frame while a dial turns, beside a still one's.

Each stimulus is 300 pixels wide, and its setting changes on every frame.
"""

from __future__ import annotations

import gc
import os
import time
from typing import Any

import numpy as np

from psybooth.analysis.results import Table
from psybooth.experiments.config import Experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.adjusting import Adjusting
from psybooth.runner.devices.booth import open_booth
from psybooth.runner.devices.virtual_screen import has_display, start_virtual_screen
from psybooth.runner.profiles import load_monitor

FRAMES = 120
SIZE_PX = 480, 360


def dials(width_deg: float) -> dict[str, tuple[dict[str, Any], str, list[float]]]:
    gabor = {"kind": "gabor", "sd_deg": width_deg / 8.6, "frequency_cpd": 1}
    shape = {"kind": "shape", "contrast": 0.5}
    gauge = {"shape": "gauge", "size_deg": width_deg, "stroke_deg": 0.1}
    dots = {"kind": "dots", "coherence": 1, "aperture_deg": width_deg, "dot_deg": 0.2}
    plane = {"kind": "plane", "aperture_deg": width_deg}
    return {
        "Gabor": (gabor, "contrast", [0, 0.5]),
        "drifting Gabor": (gabor | {"contrast": 0.5, "drift_hz": 2}, "orientation_deg", [0, 180]),
        "still Gabor": (gabor | {"contrast": 0.5}, "position_deg.x", [-1, 1]),
        "disc": (shape | {"shape": "disc"}, "size_deg", [0.9 * width_deg, 1.1 * width_deg]),
        "gauge": (shape | gauge, "slant_deg", [0, 80]),
        "moving dots": (dots, "speed_deg_per_s", [1, 10]),
        "plane": (plane | {"slant_deg": 30}, "plane_cd_m2", [20, 80]),
        "plane, dots": (plane, "slant_deg", [0, 70]),
        "plane, noise": (plane | {"texture": "noise", "noise_top_cpd": 4}, "slant_deg", [0, 70]),
        "plane, plaid": (plane | {"texture": "plaid"}, "slant_deg", [0, 70]),
    }


def main() -> None:
    if not has_display():
        os.environ["DISPLAY"], _ = start_virtual_screen(*SIZE_PX)
    rows = []
    with open_booth(0) as booth:
        display, (width, height) = booth.display, booth.display.size_px
        sizes = {"width_px": width, "height_px": height}
        monitor = load_monitor(None).changed(**sizes, width_mm=width / 3, height_mm=height / 3)
        composer = Composer(monitor)
        for name, (stimulus, path, ends) in dials(300 * monitor.geometry.pixel_deg).items():
            adjust = {"path": path, "range": ends, "step": (ends[1] - ends[0]) / FRAMES}
            block = {"task": "adjust", "stimulus": stimulus, "adjust": adjust, "repeats": 1}
            trial = Sequence(Experiment.model_validate({"blocks": [block]}), 0).next_trial()
            adjusting = Adjusting(composer, trial, 1, composer.scenes(trial)[1])
            (loaded,) = display.load([adjusting.at(ends[0], 0)])
            work, flips = [], []
            gc.freeze()  # As `run` does.
            for frame, value in enumerate(np.linspace(*ends, FRAMES).tolist()):
                began = time.thread_time()
                loaded = display.revise(loaded, adjusting.at(value, frame))
                work.append(time.thread_time() - began)
                began = time.process_time()
                display.flip(loaded, frame)
                flips.append(time.process_time() - began)
            figures = np.median(work), max(work), np.median(flips)
            rows.append([name, path, *(f"{1000 * seconds:.2f}" for seconds in figures)])
    header = ["stimulus", "adjusted", "median ms", "longest ms", "a flip's own ms"]
    print(Table("Processor time that a change adds to a frame", header, rows))


if __name__ == "__main__":
    main()
