"""The window: Python's time for a frame, the gap between trials, and an adaptor's memory.

Times are CPU times. With no display this starts a small virtual one; stimuli are still prepared and
uploaded at 1920 × 1200 and 120 Hz.
"""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from psybooth.experiments.config import Experiment, load_experiment, presets
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.design.trial import Trial
from psybooth.experiments.monitor import Monitor
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.experiments.simulation import model_answer
from psybooth.runner.devices.virtual_screen import has_display, start_virtual_screen
from psybooth.runner.devices.window import Window
from psybooth.runner.flips import Flipper
from psybooth.runner.profiles import load_monitor, monitor_for

from .measure import Cost, Row, of_call

FRAMES = 2000
TRIALS_A_CONDITION = 8
GRATING = {"kind": "gabor", "contrast": 0.5, "frequency_cpd": 1, "sd_deg": 1, "drift_hz": 4}
DOTS = {"kind": "dots", "coherence": 0.5, "aperture_deg": 14, "density_per_deg2": 3.25}
"""500 of them."""
_PATCH = {"kind": "gabor", "contrast": 0.5, "frequency_cpd": 4, "sd_deg": 0.1}
_PATCH |= {"orientation_deg": {"uniform": [0, 180]}, "phase_deg": {"uniform": [0, 360]}}
ARRAYS = {
    "1,000 Gabors": {
        "kind": "array",
        "count": 1000,
        "layout": {"kind": "scatter", "size_deg": 24, "min_spacing_deg": 0.5},
        "element": _PATCH,
    },
    "5,000 dots": {
        "kind": "array",
        "count": 5000,
        "layout": {"kind": "scatter", "size_deg": 24, "min_spacing_deg": 0.2},
        "element": {"kind": "shape", "shape": "disc", "size_deg": 0.1, "contrast": 0.8},
    },
}


def rows() -> Iterator[Row]:
    if not has_display():
        os.environ["DISPLAY"], _ = start_virtual_screen(320, 200)
    monitor = load_monitor(None).changed(refresh_hz=120)
    yield from _frames(monitor)
    yield from _colour(monitor)
    yield from _arrays(monitor)
    yield from _gaps(monitor.refresh_hz)
    yield from _adaptors(monitor)


def _adapted(stimulus: dict[str, Any], duration_ms: float) -> Trial:
    before = {"adaptor": {"stimulus": stimulus, "duration_ms": duration_ms}}
    block = {"task": "yes-no", "stimulus": {"kind": "shape", "shape": "disc", "size_deg": 2}}
    block |= {"levels": [0.1], "repeats": 1, "before": before, "timing": {"stimulus_ms": 100}}
    return Sequence(Experiment.model_validate({"blocks": [block]}), 0).next_trial()


def _thread_times(show: Callable[[int], object]) -> list[float]:
    """Of Python's thread. A software renderer has threads of its own."""
    times = []
    # The presenter turns the collector off for a trial's timed frames.
    gc.disable()
    for frame in range(FRAMES):
        start = time.thread_time()
        show(frame)
        times.append(time.thread_time() - start)
    gc.enable()
    return times


def _frames(monitor: Monitor) -> Iterator[Row]:
    window, ours = Window(), {}
    composer = Composer(monitor.fitted_to(*window.size_px))
    flipper = Flipper(window, monitor.refresh_hz, synchronised=True)
    dot_deg = 2.1 * composer.screen.pixel_deg
    for stimulus in (GRATING, DOTS | {"dot_deg": dot_deg}):
        scene = next(s for s in composer.scenes(_adapted(stimulus, 30_000)) if s.pictures)
        times = _thread_times(partial(flipper.flip, *window.load([scene])))
        ours[stimulus["kind"]] = scene.pictures[0].box.width, times
    window.close()

    from psychopy import visual

    plain: Any = visual.Window(fullscr=True, checkTiming=False, units="pix", autoLog=False)
    grating = visual.GratingStim(plain, mask="gauss", size=ours["gabor"][0], autoLog=False)
    dots = visual.DotStim(
        plain, nDots=500, fieldShape="circle", fieldSize=ours["dots"][0], dotLife=-1, autoLog=False
    )

    def drifting(frame: int) -> None:
        grating.phase = frame / 30
        grating.draw()
        plain.flip()

    for kind, what, name, show, target in (
        ("gabor", "a drifting Gabor", "GratingStim", drifting, 0.5),
        ("dots", "500 dots", "DotStim", lambda _: (dots.draw(), plain.flip()), 1),
    ):
        theirs = _thread_times(show)
        for statistic, percentile, least in (("median", 50, target), ("99th centile", 99, None)):
            a, b = (Cost(float(np.percentile(t, percentile))) for t in (ours[kind][1], theirs))
            size = f"{what}, {statistic} of {FRAMES}"
            yield Row("draw, linearise and dither a frame", "session", size, a, name, b, least)
    plain.close()


def _colour(monitor: Monitor) -> Iterator[Row]:
    """On every thread, since the guns' tables are the renderer's work. The two take turns."""
    window = Window()
    composer = Composer(monitor.fitted_to(*window.size_px))
    dots = DOTS | {"dot_deg": 2.1 * composer.screen.pixel_deg}
    array = {"kind": "array", "count": 8, "layout": {"kind": "ring", "size_deg": 12}}
    array["element"] = GRATING | {"sd_deg": 0.5}
    curves = monitor.curve_cd_m2, np.column_stack([monitor.curve_cd_m2] * 3)
    dots["contrast"] = 0.5
    for what, stimulus in ("a drifting Gabor", GRATING), ("500 dots", dots), ("8 Gabors", array):
        trials = (_adapted(stimulus | own, 3000) for own in ({}, {"colour": {"azimuth_deg": 90}}))
        scenes = [next(s for s in composer.scenes(trial) if s.pictures) for trial in trials]
        loaded, times = window.load(scenes), ([], [])
        for turn in range(40):
            window.set_curve(curves[turn % 2])
            for frame in range(FRAMES // 20):
                start = time.process_time()
                window.flip(loaded[turn % 2], frame)
                times[turn % 2].append(time.process_time() - start)
        grey, coloured = (Cost(float(np.median(each))) for each in times)
        size = f"{what}, median of {FRAMES}"
        yield Row("a frame in colour", "session", size, coloured, "the same in grey", grey, 1 / 1.2)
    window.close()


def _arrays(monitor: Monitor) -> Iterator[Row]:
    """A frame is timed on the virtual screen, with the same number of elements."""
    window, ours = Window(), {}
    flipper = Flipper(window, monitor.refresh_hz, synchronised=True)
    for what, array in ARRAYS.items():
        trial, composer = _adapted(array, 500), Composer(monitor)
        composer.scenes(trial)  # `check` has done this before a session.
        cost = of_call(lambda c=composer, t=trial: window.load(c.scenes(replace(t))))
        yield Row("prepare the next trial", "session", what, cost, "the gap", Cost(1), 1)
        scene = next(each for each in composer.scenes(trial) if each.pictures)
        ours[what] = _thread_times(partial(flipper.flip, *window.load([scene])))
    window.close()

    from psychopy import visual

    plain: Any = visual.Window(fullscr=True, checkTiming=False, units="pix", autoLog=False)
    for what, array in ARRAYS.items():
        is_gabor, count = array["element"]["kind"] == "gabor", array["count"]
        look = {"elementTex": "sin", "elementMask": "gauss", "sizes": 24}
        look = look if is_gabor else {"elementTex": None, "elementMask": "circle", "sizes": 4}
        elements = visual.ElementArrayStim(
            plain, nElements=count, fieldSize=min(plain.size), autoLog=False, **look
        )
        theirs = _thread_times(lambda _, shown=elements: (shown.draw(), plain.flip()))
        del elements  # It must go before its window does.
        a, b = (Cost(float(np.median(times))) for times in (ours[what], theirs))
        size = f"{what}, median of {FRAMES}"
        yield Row(
            "draw, linearise and dither a frame", "session", size, a, "ElementArrayStim", b, 1
        )
    plain.close()


def _gaps(refresh_hz: float) -> Iterator[Row]:
    """All that happens between trials, on every thread, beside the gap that it must fit in."""
    window = Window()
    for preset in sorted(presets().keys() - {"monitor"}):
        experiment = load_experiment(preset)
        monitor = monitor_for(experiment, None).changed(refresh_hz=refresh_hz)
        check_displayable(experiment, monitor)
        composer = Composer.of(experiment, monitor)
        gc.freeze()  # As `record` does.
        sequence, worst, counts = Sequence(experiment, 0), (0.0, 1.0), {}
        for _ in range(min(sequence.trial_count, 500)):
            start = time.process_time()
            trial = replace(sequence.next_trial(), refresh_hz=monitor.refresh_hz)
            counts[trial.variant] = counts.get(trial.variant, 0) + 1
            if counts[trial.variant] <= TRIALS_A_CONDITION:
                window.load([composer.gap(trial), *composer.scenes(trial)])
                gc.collect()
            sequence.update(sequence.row(trial, model_answer(experiment, trial)[0]))
            taken = time.process_time() - start, trial.timing.gap_ms / 1000
            worst = max(worst, taken, key=lambda each: each[0] / each[1])
        size = f"{preset}, slowest of {TRIALS_A_CONDITION} a condition"
        ours, gap = map(Cost, worst)
        yield Row("prepare the next trial", "session", size, ours, "the gap", gap, 1)
    window.close()


def _adaptors(monitor: Monitor) -> Iterator[Row]:
    noise = {"kind": "noise", "contrast": 0.2, "size_deg": 6, "fresh_every_frames": 2}
    for stimulus in (GRATING, noise, {"kind": "dots", "coherence": 1}):
        for seconds in (3, 600):
            cost = of_call(partial(Composer(monitor).scenes, _adapted(stimulus, 1000 * seconds)), 1)
            yield Row("prepare an adaptor", "session", f"{stimulus['kind']}, {seconds} s", cost)
