"""Work inside a running session: drawing a triad, a frame, the gap between trials."""

from __future__ import annotations

import gc
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psybooth.experiments.config import Experiment, load_experiment
from psybooth.experiments.displayable import check_displayable
from psybooth.experiments.scene import Composer
from psybooth.experiments.sequence import Sequence
from psybooth.experiments.simulation import model_answer
from psybooth.experiments.stimulus_settings.plane import Plane
from psybooth.runner.devices.virtual_screen import has_display, start_virtual_screen
from psybooth.runner.devices.window import Window
from psybooth.runner.profiles import load_monitor
from psybooth.runner.record import record_simulated
from psybooth.stimuli.dots import DotTile
from psybooth.stimuli.geometry import Screen
from psybooth.stimuli.plane import aperture_px, dot_coverage

from .measure import Cost, Row, of_call

Lookup = Callable[[NDArray, NDArray], NDArray]
FRAMES = 3000
TEXELS_PER_DOT = 48


def rows() -> Iterator[Row]:
    yield from _triads()
    yield from _whole_sessions()
    if not has_display():
        os.environ["DISPLAY"], _ = start_virtual_screen(320, 200)
    yield from _frames()
    yield from _gaps()


def _exact(tile: DotTile) -> Lookup:
    from scipy.spatial import KDTree

    tree = KDTree(tile.centres, boxsize=tile.size)
    return lambda u, v: np.isfinite(
        tree.query(np.stack([u, v], axis=-1) % tile.size, distance_upper_bound=0.5)[0]
    )


def _from_texture(tile: DotTile) -> Lookup:
    """What a plain renderer does: it reads a texture that was made beforehand."""
    u, v = ((np.arange(round(side * TEXELS_PER_DOT)) + 0.5) / TEXELS_PER_DOT for side in tile.size)
    texture = _exact(tile)(*np.meshgrid(u, v))
    return lambda u, v: texture[
        np.floor(v * TEXELS_PER_DOT).astype(int) % texture.shape[0],
        np.floor(u * TEXELS_PER_DOT).astype(int) % texture.shape[1],
    ]


def _supersampled(
    screen: Screen, tile: DotTile, on_dot: Lookup, slant_deg: float, per_side: int
) -> NDArray:
    side, tilt = aperture_px(screen, 8.3)[0], np.radians(slant_deg)
    at = ((np.arange(side * per_side) + 0.5) / per_side - side / 2) * screen.pitch_mm[0]
    x, y = np.meshgrid(at, -at)
    per_mm = 1 / screen.size_mm(0.5) / (1 - y * np.tan(tilt) / screen.distance_mm)
    on = on_dot(x * per_mm + tile.size[0] / 2, y / np.cos(tilt) * per_mm + tile.size[1] / 2)
    on &= x**2 + y**2 < (screen.size_mm(8.3) / 2) ** 2
    return on.reshape(side, per_side, side, per_side).mean(axis=(1, 3))


def _triads() -> Iterator[Row]:
    tile = Plane(kind="plane").tile(0, 0)
    texture = _from_texture(tile)
    trial = Sequence(load_experiment("slant-mlds"), 0).next_trial()
    trial = replace(trial, fields={**trial.fields, "s1": 10, "s2": 40, "s3": 70})
    for width_px, target in ((640, None), (1920, 4), (6080, 4)):
        monitor = load_monitor(None).fitted_to(width_px, width_px * 5 // 8)
        screen, composer = monitor.geometry, Composer(monitor)
        plain = partial(_supersampled, screen, tile)
        size = f"{aperture_px(screen, 8.3)[0]} px apertures"
        if width_px == 1920:
            # Against 15×15 samples, with 4×4 given the exact dots too.
            truth = plain(_exact(tile), 70, 15)
            ours = dot_coverage(screen, tile, slant_deg=70, dot_deg=0.5, aperture_deg=8.3)
            errors = [np.std(image - truth) for image in (ours, plain(_exact(tile), 70, 4))]
            size += "; RMS error at 70° {:.4f} against {:.4f}".format(*errors)
        peer = of_call(lambda plain=plain: [plain(texture, slant, 4) for slant in (10, 40, 70)])
        cost = of_call(partial(composer.scenes, trial))
        yield Row("draw a triad", "session", size, cost, "4×4 supersampling", peer, target)


def _whole_sessions() -> Iterator[Row]:
    def simulate(experiment: Experiment) -> None:
        with tempfile.TemporaryDirectory() as data:
            record_simulated(experiment, subject="01", data=Path(data))

    resolved = load_experiment("slant-mlds").resolved()
    for repeats in (1, 15, 150):
        resolved["blocks"][0]["repeats"] = repeats
        cost = of_call(partial(simulate, Experiment.model_validate(resolved)), 1)
        yield Row("simulate and log a session", "Python", f"{56 * repeats} trials", cost)


def _cpu_times(frame: Callable[[], object]) -> NDArray:
    times = np.empty(FRAMES)
    for index in range(FRAMES):
        start = time.thread_time()
        frame()
        times[index] = time.thread_time() - start
    return times


def _frames() -> Iterator[Row]:
    """CPU time of Python's thread for a whole frame. A software renderer has threads of its own."""
    window = Window()
    from psychopy import visual

    monitor = load_monitor(None).fitted_to(*window.size_px)
    trial = Sequence(load_experiment("contrast-2ifc"), 0).next_trial()
    scene = next(scene for scene in Composer(monitor).scenes(trial) if scene.pictures)
    (loaded,) = window.load([scene])
    # The presenter turns the collector off for a trial's timed frames.
    gc.disable()
    own = _cpu_times(partial(window.flip, loaded, 1))
    gc.enable()
    window.close()

    plain: Any = visual.Window(fullscr=True, checkTiming=False, autoLog=False)
    size_px = scene.pictures[0].box.width
    grating = visual.GratingStim(plain, mask="gauss", units="pix", size=size_px, autoLog=False)
    theirs = _cpu_times(lambda: (grating.draw(), plain.flip()))
    plain.close()
    for name, percentile, target in (("median", 50, 0.5), ("99.9th percentile", 99.9, None)):
        a, b = (Cost(float(np.percentile(times, percentile))) for times in (own, theirs))
        size = f"{name} of {FRAMES}"
        yield Row(
            "draw, linearise and dither a frame", "session", size, a, "GratingStim", b, target
        )


def _gaps() -> Iterator[Row]:
    """Choosing, drawing and uploading the next trial at full size, beside the gap it must fit."""
    window, monitor = Window(), load_monitor(None)
    for preset in ("slant-mlds", "slant-mlds-adaptive", "slant-2ifc", "contrast-ternary"):
        experiment = load_experiment(preset)
        check_displayable(experiment, monitor)
        sequence, composer, worst = Sequence(experiment, 0), Composer(monitor), 0.0
        for _ in range(200):
            start = time.perf_counter()
            trial = sequence.next_trial()
            window.load(composer.scenes(trial))
            sequence.update(sequence.row(trial, model_answer(experiment, trial)[0]))
            worst = max(worst, time.perf_counter() - start)
        gap = Cost(experiment.blocks[0].timing.gap_ms / 1000)
        size = f"{preset}, slowest of 200"
        yield Row("prepare the next trial", "session", size, Cost(worst), "the gap", gap, 1)
    window.close()
