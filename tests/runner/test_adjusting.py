"""Adjustment: the pixels at each setting, real keys and a real mouse on film, and bad configs."""

import itertools
import time
from dataclasses import replace

import film
import numpy as np
import pytest
import rig
from read_back import Filmed
from scipy import ndimage

from psybooth.analysis import InputError, fit_settings, read_session
from psybooth.experiments.config import load_experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.adjusting import Adjusting
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.runner.devices.turning import repeats
from psybooth.runner.record import record_simulated
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

SCREEN = Box(0, 0, 640, 400)
GRATING = rig.GABOR | {"contrast": 0.4}
DISC = {"kind": "shape", "shape": "disc", "contrast": 0.5}
DOTS = {"kind": "dots", "coherence": 0.5, "aperture_deg": 3, "dot_deg": 0.2}
PLANE = {"kind": "plane", "slant_deg": 30, "aperture_deg": 5}
NOISE = {"kind": "noise", "contrast": 0.1, "size_deg": 3}
DIALS = {
    "contrast": (rig.GABOR | {"drift_hz": 3, "pedestal": 0.1}, "contrast", [0, 0.8]),
    "flickering contrast": (rig.GABOR | {"flicker_hz": 4}, "contrast", [0, 0.8]),
    "orientation": (GRATING | {"drift_hz": 3}, "orientation_deg", [0, 180]),
    "size": (DISC, "size_deg", [1, 5]),
    "position": (DISC, "position_deg.x", [-4, 4]),
    "speed": (DOTS, "speed_deg_per_s", [1, 9]),
    "size of dots": ({"kind": "dots", "coherence": 0.5, "aperture_deg": 3}, "dot_deg", [0.15, 0.3]),
    "contrast of dots": (DOTS, "contrast", [0, 0.8]),
    "checks of noise": (NOISE, "check_deg", [0.1, 0.5]),
    "luminance": (PLANE, "plane_cd_m2", [20, 100]),
    "aperture": (PLANE | {"aperture_deg": 8.3}, "aperture_deg", [3, 7]),
}


def alone(stimulus, path, ends, **changes):
    adjust = {"path": path, "range": ends, "step": (ends[1] - ends[0]) / 20}
    observer = {"pse": np.mean(ends).item(), "sensory_sd": (ends[1] - ends[0]) / 8}
    block = {"task": "adjust", "stimulus": stimulus, "adjust": adjust, "repeats": 3}
    return (
        block
        | {"timing": {"gap_ms": 0}, "observer": observer | {"response_time_ms": 100}}
        | changes
    )


@pytest.mark.parametrize("dial", DIALS)
def test_at_each_setting_the_screen_is_that_of_a_stimulus_with_that_fixed_value(dial):
    stimulus, path, ends = DIALS[dial]
    trial = Sequence(rig.experiment(alone(stimulus, path, ends)), 0).next_trial()
    composer, shown = Composer(rig.monitor()), []
    adjusting = Adjusting(composer, trial, 1, composer.scenes(trial)[1])
    for frame, value in enumerate(trial.question.dial.spread(5) * 2):
        fixed = composer.scenes(replace(trial, dialled={path: value}))[1]
        shown.append(flatten(adjusting.at(value, 7 * frame), SCREEN, 7 * frame))
        np.testing.assert_allclose(shown[-1], flatten(fixed, SCREEN, 7 * frame), atol=1e-4)
    assert np.ptp(shown[:5], axis=0).max() > 10


@pytest.mark.parametrize("dial", ["contrast", "position", "size of dots", "aperture"])
def test_the_windows_last_frame_is_the_one_that_the_logged_row_gives(booth, tmp_path, dial):
    config, window = rig.experiment(alone(*DIALS[dial])), Filmed(booth.display)
    profile = rig.monitor(photodiode={"size_mm": 3})
    outcome = rig.record_on(window, config, tmp_path, profile=profile)
    lit = np.array([frame[-1, -1, 0] == 255 for frame in window.frames])
    edges = np.flatnonzero(np.diff(lit)).reshape(-1, 2)
    for (before, last), row in zip(
        edges, read_session(outcome.folder).to_dict("records"), strict=True
    ):
        scene = Composer.of(config, profile).scenes(config.logged_trial(row, seed=1))[1]
        expected = flatten(scene, SCREEN, last - before - 1)
        # The dither moves a pixel by up to one grey.
        assert np.abs(rig.CURVE[window.frames[last]] - expected).max() < 1.1


RING = {"stimulus": DISC | {"shape": "ring", "size_deg": 3, "contrast": 0.3}, "follow_target": True}
BAR = {"stimulus": DISC | {"shape": "bar", "size_deg": 4}, "during": "answer"}


def in_turn(*dials):
    first, second = (
        {"path": f"probe.{path}", "range": ends, "step": step} for path, ends, step in dials
    )
    further = {"with": {"probe": BAR}, "then": [{"name": "next", "adjust": second}]}
    block = alone(GRATING, "", [0, 2], adjust=first, **further)
    return block | {"timing": {"gap_ms": 0, "stimulus_ms": 50}}


TURN, FADE = ("orientation_deg", [0, 180], 1), ("contrast", [0.3, 0.9], 0.1)


@pytest.mark.parametrize(
    "block",
    [
        alone(*DIALS["position"], **{"with": {"ring": RING}}),
        in_turn(TURN, FADE),
        in_turn(FADE, TURN),
    ],
    ids=["a companion follows", "turn, then contrast", "contrast, then turn"],
)
def test_the_last_screen_has_every_logged_setting(tmp_path, block):
    config, display = rig.experiment(block), rig.FakeDisplay()
    rows = read_session(rig.record_on(display, config, tmp_path).folder).to_dict("records")
    flips = [scene for kind, scene, _ in display.events if kind == "flip"]
    lasts = [a for a, b in itertools.pairwise(flips) if a.pictures and not b.pictures]
    for row, last in zip(rows, lasts, strict=True):
        expected = Composer(rig.monitor()).scenes(config.logged_trial(row, seed=1))[-1]
        np.testing.assert_allclose(flatten(last, SCREEN), flatten(expected, SCREEN), atol=1e-3)


def test_a_companion_that_outlasts_a_moved_target_cannot_follow_it():
    with pytest.raises(ValueError, match="ring can follow a target that is moved only"):
        rig.experiment(alone(*DIALS["position"], **{"with": {"ring": RING | {"during": "trial"}}}))


def test_the_orientation_of_an_arrays_elements_is_a_reference_for_a_bar(tmp_path):
    bars = {"kind": "array", "count": 4, "layout": {"kind": "ring", "size_deg": 4}}
    block = in_turn(TURN, FADE) | {
        "stimulus": bars | {"element": DISC | {"shape": "bar"}},
        "then": [],
    }
    block |= {"vary": "element.orientation_deg", "levels": [0, 60, 120], "repeats": 1}
    folder = record_simulated(rig.experiment(block), subject="01", data=tmp_path, seed=1)
    assert set(read_session(folder)["reference"]) == {"same"}


def test_a_new_rate_of_drift_makes_no_jump():
    trial = Sequence(rig.experiment(alone(GRATING, "drift_hz", [1, 11])), 0).next_trial()
    composer = Composer(rig.monitor())
    adjusting = Adjusting(composer, trial, 1, composer.scenes(trial)[1])
    slow, fast = (flatten(adjusting.at(rate, 100), SCREEN, 100) for rate in (2, 7))
    np.testing.assert_allclose(slow, fast, atol=1e-6)
    np.testing.assert_allclose(flatten(adjusting.at(7, 160), SCREEN, 160), fast, atol=1e-6)


@pytest.mark.parametrize(
    ("path", "ends"), [("speed_deg_per_s", [1, 9]), ("direction_deg", [0, 90])]
)
def test_while_their_motion_is_adjusted_dots_move_as_the_setting_says(path, ends):
    one = DOTS | {"coherence": 1, "aperture_deg": 8, "density_per_deg2": 0.02, "dot_deg": 0.4}
    trial = Sequence(rig.experiment(alone(one, path, ends)), 0).next_trial()
    composer, values, places = Composer(rig.monitor()), trial.question.dial.spread(21), []
    adjusting = Adjusting(composer, trial, 1, composer.scenes(trial)[1])
    for frame, value in enumerate(values):
        light = flatten(adjusting.at(value, frame), SCREEN, frame)[..., 0] - 50
        row, column = ndimage.center_of_mass(light.clip(0))
        places.append((column - 1j * row) * np.degrees(400 / 640 / 600))
    values = np.array(values[1:])
    velocity = values if path == "speed_deg_per_s" else 5 * np.exp(1j * np.radians(values))
    # It may once leave the aperture, and once be replaced.
    assert (np.abs(np.diff(places) * 60 - velocity) > 0.3).sum() <= 2


def test_a_held_key_repeats_after_a_moment_and_then_ever_faster():
    dial = rig.experiment(rig.adjust()).blocks[0].dial
    steps = np.diff([repeats(dial, seconds) for seconds in (0, 0.3, 0.8, 1.3, 1.8, 2.3)])
    assert steps[0] == 0 and 5 < steps[1] < steps[2] < steps[3] <= steps[4] <= 46
    assert (dial.value(181), dial.value(-1), dial.difference(2, 178)) == (1, 179, 4)


def centre_deg(greys):
    """Of the dark disc in each frame, by plain trigonometry. The words lie below it."""
    ink = (50 - rig.CURVE[greys[:, 68:92]]).clip(0)
    ink[ink < 2] = 0
    column = (ink.sum(1) * (np.arange(256) + 0.5)).sum(1) / ink.sum((1, 2))
    return np.degrees(np.arctan((column - 128) * 400 / 256 / 600))


def test_on_film_the_screen_follows_real_keys_and_a_real_mouse_and_the_last_is_logged(
    tmp_path, outsider
):
    block = alone(DISC | {"size_deg": 2}, "position_deg.x", [-10, 10], observer=None, repeats=1)
    block["adjust"] |= {"step": 0.25, "start": -2}
    config = {"blocks": [block | {"repeats": 3}, block | {"keys": "mouse", "name": "mouse"}]}
    person = outsider(*film.SIZE_PX)
    camera, profile = film.Camera(person, tmp_path), film.profile(tmp_path)
    words = "--subject", "01", "--pilot", "--monitor", profile, "--data", tmp_path / "data"
    person.start("run", rig.write_yaml(tmp_path / "study.yaml", config), *words)

    def showing(number):
        seen = camera.film()
        return (
            len(seen.stimuli()) == number - 1 and len(seen.greys) and seen.greys[-1, -1, -1] == 255
        )

    def past_instructions():
        greys = camera.film().greys
        if len(greys) and greys[-1, -1, -1] != 255 and (greys[-1, :150] < 140).any():
            person.keys("key", "space")
            time.sleep(0.3)

    def wait_for(number, meanwhile=lambda: None):
        person.until(lambda: showing(number), meanwhile)
        time.sleep(0.1)  # A frame is on film just before it is on the screen.

    wait_for(1, past_instructions)
    pressed = []
    for key in ("Right", "Right", "Left", "Right", "Right"):
        person.keys("keydown", key)
        pressed.append(time.monotonic())
        person.keys("keyup", key)
        time.sleep(0.1)
    person.keys("key", "space")
    wait_for(2)
    person.keys("keydown", "Left", "sleep", "2.2", "keyup", "Left", "key", "Right", "space")
    wait_for(3)
    person.keys("key", "--delay", "6", "Left", "Left", "Left", "space")
    wait_for(4, past_instructions)
    person.keys("mousemove", str(128 + 29), "80", "sleep", "0.2", "click", "1")
    person.finish()

    rows, seen = rig.rows(tmp_path / "data"), camera.film().stimuli()
    assert [float(row["response"]) for row in rows] == [-1.25, -9.75, -2.75, 3]
    places = [centre_deg(each.greys) for each in seen]
    for row, place in zip(rows, places, strict=True):
        assert place[[0, -1]] == pytest.approx(
            [float(row["start"]), float(row["response"])], abs=0.05
        )
    # Frames are counted, and not refreshes, since a busy machine may miss any of those.
    changed = 1 + np.flatnonzero(np.abs(np.diff(places[0])) > 0.1)
    first_after = np.searchsorted(seen[0].refreshes * film.FRAME_S, pressed)
    assert len(changed) == 5 and (changed - first_after).max() <= 1


def test_stop_ends_a_block_of_settings_at_its_precision(tmp_path):
    config = rig.experiment(rig.adjust(repeats=100, stop={"precision": 2}))
    found = fit_settings(record_simulated(config, subject="01", data=tmp_path, seed=1))
    assert 40 < found.n_trials < 120 and np.ptp(found.bias.ci) <= 4


def test_a_mean_setting_can_be_measured_for_the_next_block(tmp_path):
    first = alone(rig.GABOR, "contrast", [0, 0.4], name="faint", repeats=20)
    later = rig.yes_no(levels=[{"measured": "faint.mean", "within": [0.01, 0.5]}])
    trials = read_session(
        record_simulated(rig.experiment(first, later), subject="01", data=tmp_path)
    )
    mean = trials.query("config_block == 1")["response"].mean()
    assert trials["level"].max() == pytest.approx(mean, abs=0.01)


def test_check_tries_both_ends_of_the_range():
    for ends in ([-30, 0], [0, 30]):
        with pytest.raises(InputError, match="runs off the screen"):
            check_displayable(rig.experiment(alone(DISC, "position_deg.x", ends)), rig.monitor())


@pytest.mark.parametrize(
    ("adjust", "changes", "message"),
    [
        ({"path": "probe.shape"}, {}, "adjust.path: .*cannot be adjusted"),
        ({"path": "window"}, {"levels": None, "vary": None}, "adjust.path: .*cannot be adjusted"),
        ({"path": "probe.orientation"}, {}, 'adjust.path: .*did you mean "probe.orientation_deg"'),
        ({"path": "timing.gap_ms"}, {}, "adjust.path: only a setting of a stimulus"),
        ({"path": "background_cd_m2"}, {}, "adjust.path: the background cannot"),
        ({"path": "orientation_deg"}, {}, "adjust.path: the level, .*sets this already"),
        (
            {"path": "phase_deg"},
            {},
            "adjust.path: .*not on the screen.*remove `timing.stimulus_ms`",
        ),
        ({"path": "probe.contrast"}, {}, "adjust.range: at 2: .*negative light"),
        ({"step": 7}, {}, "adjust.step: whole steps"),
        ({"start": 200}, {}, "adjust.start: it must lie in the range"),
        ({"scale": "log10"}, {}, "adjust.range: equal ratios need"),
        ({}, {"keys": {"less": "a", "more": "a"}}, "keys: .*both on the key"),
        ({}, {"conditions": {"probe.orientation_deg": [0, 9]}}, "adjust.path: .*sets this already"),
        ({}, {"then": [{"name": "level", "scale": 3}]}, r"then\[0\].name: the log has a column"),
        ({}, {"then": [{"name": "q"}]}, r"then\[0\]: give one of"),
        ({}, {"then": [{"name": "q", "scale": 3, "correct": "contrast"}]}, "correct: .*can be 0.3"),
        (
            {},
            {"then": [{"name": "q", "scale": 3, "correct": "probe.orientation_deg"}]},
            "correct: the observer adjusts this",
        ),
    ],
)
def test_what_cannot_be_adjusted_or_asked_is_refused_with_its_line(
    tmp_path, adjust, changes, message
):
    block = rig.adjust(**changes)
    block["adjust"] |= adjust
    with pytest.raises(InputError, match=rf"study.yaml:\d+: blocks\[0\].*{message}"):
        load_experiment(rig.write_yaml(tmp_path / "study.yaml", {"blocks": [block]}))


def test_in_a_window_another_process_decides_when_a_block_of_settings_is_precise(tmp_path):
    class Patient(rig.FakeDisplay):
        def load(self, scenes):
            time.sleep(0.04)  # In place of the observer's seconds, in which a fit is made.
            return super().load(scenes)

    block = rig.adjust(repeats=300, stop={"precision": 4})
    rows = rig.rows(rig.record_on(Patient(), rig.experiment(block), tmp_path).folder)
    assert rows[-1]["precise"] == "1" and float(rows[-1]["precision_reached"]) <= 4
