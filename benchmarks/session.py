"""Work inside a running session: drawing a triad, and logging."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psybooth.experiments.config import Experiment, load_experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.stimulus_settings.plane import Plane
from psybooth.runner.profiles import load_monitor
from psybooth.runner.record import record_simulated
from psybooth.stimuli.dots import DotTile
from psybooth.stimuli.geometry import Screen
from psybooth.stimuli.plane import aperture_px, dot_coverage

from .measure import Row, of_call

Lookup = Callable[[NDArray, NDArray], NDArray]
TEXELS_PER_DOT = 48


def rows() -> Iterator[Row]:
    yield from _triads()
    yield from _whole_sessions()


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

    written = load_experiment("slant-mlds").model_dump(by_alias=True, exclude_unset=True)
    for repeats in (1, 15, 150):
        written["blocks"][0]["repeats"] = repeats
        cost = of_call(partial(simulate, Experiment.model_validate(written)), 1)
        yield Row("simulate and log a session", "Python", f"{56 * repeats} trials", cost)
