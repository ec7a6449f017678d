"""Stand-ins for a booth, and ways to drive a real one from outside."""

import csv
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path

import numpy as np
from PIL import ImageGrab
from ruamel.yaml import YAML

from psybooth.experiments.config import Experiment
from psybooth.experiments.monitor import GREYS, Calibration, Monitor
from psybooth.runner.devices.booth import Booth
from psybooth.runner.model_responder import ModelResponder
from psybooth.runner.record import Request, record

PSYBOOTH = str(Path(sys.executable).with_name("psybooth"))
CURVE = 0.2 + 109.8 * (0.1 * GREYS / 255 + 0.9 * (GREYS / 255) ** 2.5)
OBSERVER = {"scale": {"kind": "power", "exponent": 1, "top": 0.1}, "response_time_ms": 40}
SLANT_OBSERVER = {"scale": {"kind": "power", "top": 70}, "sensory_sd": 0.07, "response_time_ms": 40}
GABOR = {"kind": "gabor", "frequency_cpd": 1, "sd_deg": 0.5}
BRIEF = {"gap_ms": 0, "stimulus_ms": 50}
QUICK = BRIEF | {"between_ms": 50}
MEASURED = {"onset", "duration", "sitting", "response_time", "stimulus_duration", "late_start"}
MEASURED |= {"second_onset", "second_duration"}


def monitor(width_px=640, height_px=400, **changes):
    calibration = Calibration(
        date="2027-01-01T09:00:00+00:00",
        source="a simulated curve",
        grey_levels=[],
        readings_cd_m2=[],
        curve_cd_m2=CURVE.tolist(),
    )
    sizes = {"width_mm": 400, "height_mm": 400 * height_px / width_px, "distance_mm": 600}
    settings = {"name": "test", "refresh_hz": 60, "calibrations": [calibration], **sizes, **changes}
    return Monitor(width_px=width_px, height_px=height_px, **settings)


def experiment(*blocks, **settings):
    return Experiment.model_validate({"blocks": list(blocks), "observer": OBSERVER, **settings})


def _unshared(make):
    """A test may change its block, and no other test's."""
    return lambda **changes: deepcopy(make(**changes)) | changes


@_unshared
def triads(**changes):
    block = {"task": "mlds", "stimulus": {"kind": "plane"}, "levels": [0, 20, 40, 60, 70]}
    return block | {"repeats": 1, "timing": {"gap_ms": 0}, "observer": SLANT_OBSERVER} | changes


@_unshared
def two_intervals(**changes):
    block = {"task": "two-presentation", "stimulus": GABOR, "levels": [0.05, 0.1, 0.2]}
    timing = BRIEF if changes.get("layout") == "side-by-side" else QUICK
    return block | {"repeats": 2, "timing": timing} | changes


@_unshared
def yes_no(**changes):
    return {
        "task": "yes-no",
        "stimulus": GABOR,
        "levels": [0.1],
        "repeats": 4,
        "timing": BRIEF,
    } | changes


def rating(**changes):
    return yes_no(task="rating") | changes


@_unshared
def classify(**changes):
    block = {"task": "classify", "stimulus": GABOR | {"contrast": 0.3}, "vary": "orientation_deg"}
    block |= {"levels": [-6, -2, 2, 6], "observer": {"sensory_sd": 3, "response_time_ms": 40}}
    return block | {"repeats": 2, "timing": BRIEF} | changes


@_unshared
def choice(**changes):
    places = {"west": [-5, 0], "north": [0, 5], "east": [5, 0]}
    return {
        "task": "choice",
        "stimulus": GABOR,
        "alternatives": [{"name": n, "set": {"position_deg": at}} for n, at in places.items()],
        "keys": {"west": "left", "north": "up", "east": "right"},
        "levels": [0.05, 0.1, 0.2, 0.3],
        "repeats": 3,
        "timing": BRIEF,
    } | changes


@_unshared
def adjust(**changes):
    """An orientation is reproduced from memory."""
    bar = {"kind": "shape", "shape": "bar", "contrast": 0.5, "size_deg": 3}
    return {
        "task": "adjust",
        "stimulus": GABOR | {"contrast": 0.3},
        "vary": "orientation_deg",
        "levels": [0, 45, 90, 135],
        "repeats": 2,
        "with": {"probe": {"stimulus": bar, "during": "answer"}},
        "adjust": {"path": "probe.orientation_deg", "range": [0, 180], "step": 1},
        "observer": {"sensory_sd": 8, "pse": 3, "response_time_ms": 100},
        "timing": BRIEF,
    } | changes


def every_task():
    """Each task, stimulus and adaptive rule."""
    staircase = {"method": "staircase", "trials": 8, "step_up": 0.04}
    quest = {"method": "quest", "trials": 12}
    standards = [{"standard": 0.3, "levels": [0.1, 0.2, 0.4, 0.5]}]
    pay = [{"name": "paid", "payoffs": {"hit": 2}}, {"name": "rare", "signal_probability": 0.25}]
    return [
        triads(break_every=4),
        triads(design="quadruples", stimulus={"kind": "plane", "aperture_deg": 5}),
        triads(repeats=None, adaptive={"trials": 25}),
        two_intervals(practice={"trials": 3}, conditions={"orientation_deg": [0, 90]}),
        two_intervals(repeats=None, adaptive=staircase),
        two_intervals(repeats=None, adaptive=quest),
        two_intervals(
            answers="ternary", levels=None, standards=standards, repeats=None, adaptive=staircase
        ),
        two_intervals(
            answers="same-different", levels=None, standards=standards, layout="side-by-side"
        ),
        yes_no(criteria=pay, timing=BRIEF | {"feedback_ms": 50}),
        yes_no(levels=[0.05, 0.1, 0.2], repeats=None, adaptive=quest),
        rating(),
    ]


class FakeDisplay:
    """Flips at 60 Hz on a clock of its own. `drops(scene, frame)` says how many frames to miss."""

    refresh_count = None

    def __init__(self, size_px=(640, 400), hz=60.0, drops=lambda scene, frame: 0):
        self.size_px, self.hz, self.drops = size_px, hz, drops
        self.time, self.events = 100.0, []

    def set_curve(self, curve):
        self.curve = curve

    def load(self, scenes):
        self.events.append(("load", None, None))
        return list(scenes)

    def revise(self, loaded, scene):
        return scene

    def reset_pointer(self, visible):
        pass

    def flip(self, loaded, frame=0):
        self.time += (1 + self.drops(loaded, frame)) / self.hz
        self.events.append(("flip", loaded, frame))
        return self.time

    def now(self):
        return self.time

    def sleep(self, seconds):
        pass


def record_on(display, config, data, responder=None, profile=None, **options):
    """Take the path of a real recording, with a model observer at the keyboard."""
    booth = Booth(display, responder or ModelResponder(config))
    settings = {"subject": "01", "mode": "recorded", "seed": 1} | options
    request = Request(config, monitor=profile or monitor(*display.size_px), data=data, **settings)
    return record(request, booth_at=lambda _screen: nullcontext(booth))


def rows(folder, without=()):
    """A session's logged rows, as text, in the order of their blocks."""
    found = []
    for path in sorted(Path(folder).rglob("*_events.tsv")):
        if "sourcedata" not in path.parts:
            with path.open(encoding="utf-8") as file:
                found += [row for row in csv.DictReader(file, delimiter="\t") if row["late_start"]]
    found.sort(key=lambda row: int(row["config_block"]))
    return [{name: cell for name, cell in row.items() if name not in without} for row in found]


def write_yaml(path, content):
    YAML().dump(content, path)
    return path


def seeded(words):
    """A run in a process of its own would take a new seed from the system."""
    words = list(map(str, words))
    return words + ["--seed", "1"] * (words[0] in ("run", "demo") and "--seed" not in words)


def psybooth(*words, cwd=None, env=None, check=True):
    done = subprocess.run(
        [PSYBOOTH, *seeded(words)],
        cwd=cwd,
        env=env,
        capture_output=True,
        encoding="utf-8",
        timeout=240,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == 0 or not check, done.stderr
    return done


class Outsider:
    """Someone at a booth who has only the screen and the keyboard."""

    def __init__(self, display):
        self.display, self.env = display, os.environ | {"DISPLAY": display}

    def start(self, *words, real_time=True):
        """Without `real_time`, even root may not raise priorities, like an ordinary user."""
        drop = ["setpriv", "--bounding-set", "-sys_nice", "--inh-caps", "-sys_nice"]
        self.process = subprocess.Popen(
            [*([] if real_time or os.getuid() else drop), PSYBOOTH, *seeded(words)],
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def look(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.display).convert("L"), float)

    def keys(self, *words):
        subprocess.run(["xdotool", *words], env=self.env, check=True)

    def until(self, condition, meanwhile=lambda: None, seconds=45):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert self.process.poll() is None or condition(), self.process.stdout.read()
            assert time.monotonic() < deadline, "timed out"
            meanwhile()
            time.sleep(0.02)
        return found

    def finish(self):
        """The last message of a run waits for a key."""
        deadline = time.monotonic() + 120
        while True:
            try:
                output = self.process.communicate(timeout=0.5)[0]
                break
            except subprocess.TimeoutExpired:
                assert time.monotonic() < deadline, "timed out"
                if "run" in self.process.args:
                    subprocess.run(["xdotool", "key", "space"], env=self.env)
        assert "Traceback" not in output, output
        return output
