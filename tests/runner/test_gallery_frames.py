"""What each gallery preset varies, measured in the window's own frames and compared with the log.

The measurements use the pixels, the monitor's curve and trigonometry, and none of the drawing code.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import rig
from PIL import Image, ImageDraw, ImageFont
from read_back import FilmedQuickly
from ruamel.yaml import YAML
from scipy import ndimage
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from psybooth.experiments.config import Experiment, presets
from psybooth.stimuli.text import default_font

PX_PER_MM, DISTANCE_MM, HZ = 1.6, 1200, 60
PIXEL_DEG = np.degrees(1 / PX_PER_MM / DISTANCE_MM)
_rows, _columns = np.indices((400, 640)) + 0.5
_mm = (_columns - 320 + 1j * (200 - _rows)) / PX_PER_MM
PLACE = _mm / np.abs(_mm) * np.degrees(np.arctan(np.abs(_mm) / DISTANCE_MM))
"""Each pixel's direction from the screen's centre, in degrees, as right + i·up."""
GAPS = {"right": 1, "down": -1j, "left": -1, "up": 1j}


@dataclass
class Seen:
    """One trial's row, and the film on which the photodiode patch tells its presentations."""

    row: dict
    greys: list
    presentations: list

    def __getitem__(self, column):
        return float(self.row[column])

    def contrast(self, frame):
        return rig.CURVE[self.greys[frame][..., 1]] / 50 - 1

    def shown(self, presentation=0):
        return np.array([self.contrast(frame) for frame in self.presentations[presentation]])

    def test_and_blank(self):
        test = int(self.row["test_position"]) - 1
        return self.shown(test), self.shown(1 - test)


@pytest.fixture
def run(booth, tmp_path):
    """Record a few trials of a preset, without its waits."""

    def record(preset, conditions, timing=(), **changes):
        config = YAML(typ="safe").load(presets()[preset])
        block = config["blocks"][0]
        for waiting in ("adaptive", "practice", "feedback", "adaptation_s", "curve"):
            block.pop(waiting, None)
        if isinstance(block["conditions"], list):
            conditions = [each for each in block["conditions"] if each["name"] in conditions]
        two_intervals = block["task"] == "two-presentation" and "layout" not in block
        block["timing"] |= {"gap_ms": 0, "fixation_ms": 0} | dict(timing)
        block["timing"] |= {"between_ms": 16.7} if two_intervals else {}
        for section in ("before", "after"):
            for name, settings in changes.pop(section, {}).items():
                block[section][name] |= settings
        block |= {"conditions": conditions, "level_scale": "linear", "repeats": 2} | changes
        config["observer"]["response_time_ms"] = 1

        film = FilmedQuickly(booth.display)
        monitor = rig.monitor(distance_mm=DISTANCE_MM, photodiode={"size_mm": 3})
        outcome = rig.record_on(film, Experiment.model_validate(config), tmp_path, profile=monitor)
        lit = np.array([frame[-1, -1, 0] == 255 for frame in film.frames])
        runs = [
            range(each.start, each.stop) for (each,) in ndimage.find_objects(ndimage.label(lit)[0])
        ]
        rows, count = rig.rows(outcome.folder), 1 + two_intervals
        assert len(runs) == count * len(rows) >= 4
        assert len({row["condition"] for row in rows}) >= 2
        return [Seen(row, film.frames, runs[count * i :][:count]) for i, row in enumerate(rows)]

    return record


@cache
def near(centre, radius_deg):
    return np.abs(PLACE - centre) < radius_deg


def gabor(place, contrast, frequency, orientation, phase, sd):
    across = (place * np.exp(1j * np.radians(orientation))).real
    carrier = np.cos(2 * np.pi * frequency * across + np.radians(phase))
    return contrast * np.exp(-(np.abs(place) ** 2) / (2 * sd**2)) * carrier


def fitted_gabor(image, centre=0, radius_deg=1.5):
    """Contrast, frequency, orientation, phase and SD, started from the peak of the spectrum."""
    inside = near(centre, radius_deg)
    place, values = PLACE[inside] - centre, image[inside]
    peak = np.unravel_index(np.abs(np.fft.rfft2(image * inside)).argmax(), (400, 321))
    wave = (peak[1] / 640 - 1j * np.fft.fftfreq(400)[peak[0]]) / PIXEL_DEG
    phase = np.angle(np.sum(values * np.exp(-2j * np.pi * (place * wave.conjugate()).real)), True)
    start = [np.abs(values).max(), abs(wave), -np.angle(wave, True), phase, radius_deg / 3]
    return least_squares(lambda guess: gabor(place, *guess) - values, start).x


def amount(image, template):
    return (image * template).sum(axis=(-2, -1)) / (template**2).sum()


def figures(image, contrast):
    """Each figure by itself, but for the cross and the photodiode patch."""
    labels, count = ndimage.label(ndimage.binary_dilation(image / contrast > 0.15, iterations=2))
    others = set(range(1, count + 1)) - {labels[-1, -1], labels[200, 320]}
    return [image * (labels == label) for label in others]


def centre_of(figure):
    return np.average(PLACE, weights=figure)


def test_contrast_sensitivity_yokes_size_to_frequency(run):
    for trial in run(
        "contrast-sensitivity",
        ["frequency 3", "frequency 12"],
        {"stimulus_ms": 150, "ramp_ms": 16.7},
        levels=[0.3],
    ):
        test, blank = (frames[1:-1].mean(0) for frames in trial.test_and_blank())
        contrast, frequency, _, _, sd = fitted_gabor(test, radius_deg=3 * trial["sd_deg"])
        expected = [trial["level"], trial["frequency_cpd"], trial["sd_deg"]]
        assert [contrast, frequency, sd] == pytest.approx(expected, rel=0.01)
        assert (
            frequency * sd == pytest.approx(1.2, rel=0.01)
            and abs(amount(blank, test * near(0, sd))) < 0.02
        )


def test_the_dippers_increment_stands_on_its_pedestal(run):
    for trial in run("dipper", {"pedestal": [0.005, 0.25]}, levels=[0.004]):
        template = gabor(PLACE, 1, 2, 0, 0, 0.5) * near(0, 2)
        test, blank = (amount(frames[3:9].mean(0), template) for frames in trial.test_and_blank())
        assert [test - blank, blank] == pytest.approx([0.004, trial["pedestal"]], abs=6e-4)


def test_lateral_flankers_are_at_their_distance_in_both_intervals(run):
    for trial in run("lateral-interactions", ["near", "far"], levels=[0.05]):
        test, blank = (
            frames.mean(0) * (np.abs(PLACE.real) < 0.3) for frames in trial.test_and_blank()
        )
        for side in (1, -1):
            energy = blank**2 * near(side * 1.1j, 0.95)
            found = centre_of(energy * (energy > 0.001))
            assert found == pytest.approx(side * 1j * trial["flankers.distance_deg"], abs=0.01)
            assert amount(blank, gabor(PLACE - found, 1, 4, 0, 0, 0.18)) == pytest.approx(0.4, 0.04)
        target = gabor(PLACE, 1, 4, 0, 0, 0.18) * (np.abs(PLACE.real) < 0.3)
        assert amount(test - blank, target) == pytest.approx(trial["level"], rel=0.04)


def test_noise_has_its_contrast_spectrum_and_rate_and_adds_to_the_target(run):
    trials = run("detection-in-noise", ["weak", "strong"], levels=[0.25])
    power = 0
    for trial in trials:
        test, blank = trial.test_and_blank()
        noise, rms = blank[:, 136:264, 256:384], trial["noise.contrast"]
        assert noise.std() == pytest.approx(rms, rel=0.03)
        sample = np.arange(12) // 2
        likeness = np.corrcoef(noise.reshape(12, -1))
        np.testing.assert_allclose(likeness, sample == sample[:, None], atol=0.12)
        template = gabor(PLACE, 1, 2, 0, 0, 0.5) * near(0, 2)
        # Six samples of noise leave an error of 0.065 times their RMS contrast.
        assert amount(test.mean(0), template) == pytest.approx(trial["level"], abs=0.26 * rms)
        power += (np.abs(np.fft.rfft(noise / rms)) ** 2).mean(axis=(0, 1)) / len(trials) / 128
    # Independent checks of side a have the spectrum a·sinc²(a·f).
    expected = 0.1 / PIXEL_DEG * np.sinc(0.1 * np.fft.rfftfreq(128, PIXEL_DEG)) ** 2
    bands = [np.reshape(each[1:25], (4, 6)).mean(1) for each in (power, expected)]
    assert bands[0] == pytest.approx(bands[1], rel=0.12)


def test_a_flash_lasts_its_frames(run):
    names = ["flash 17 ms", "flash 67 ms", "flash 267 ms"]
    for trial in run("temporal-summation", names, levels=[0.2]):
        start = trial.presentations[int(trial["test_position"]) - 1].start
        end = start + round(trial["timing.stimulus_ms"] * HZ / 1000)
        light = [trial.contrast(frame)[near(0, 0.2)].mean() for frame in range(start - 1, end + 1)]
        assert light == pytest.approx([0, *[trial["level"]] * (end - start), 0], abs=0.003)


def test_flicker_has_its_rate_and_depth(run):
    timing = {"stimulus_ms": 400, "ramp_ms": 50}
    for trial in run("flicker-sensitivity", ["rate 5 Hz", "rate 20 Hz"], timing, levels=[0.01]):
        test, blank = (f[3:-3, near(0, 0.9)].mean(axis=1) for f in trial.test_and_blank())
        rates = np.arange(1, 30, 0.01)
        waves = np.cos(2 * np.pi * rates[:, None] * np.arange(3, 21) / HZ)
        depths = waves @ test / (waves**2).sum(axis=1)
        best = np.argmin(((depths[:, None] * waves - test) ** 2).sum(axis=1))
        assert [rates[best], depths[best]] == pytest.approx([trial["flicker_hz"], 0.01], rel=0.02)
        assert np.abs(blank).max() < 5e-4


def test_orientation_and_the_random_phase_are_as_logged(run):
    for trial in run(
        "orientation-discrimination", ["faint", "strong"], levels=[-3, 0.5], repeats=1
    ):
        contrast, _, orientation, phase, _ = fitted_gabor(trial.shown().mean(0))
        assert orientation == pytest.approx(trial["level"], abs=0.05)
        assert contrast == pytest.approx(trial["contrast"], rel=0.01)
        assert abs((phase - trial["phase_deg"] + 180) % 360 - 180) < 1


def test_the_tilted_adaptor_flickers_for_its_time_beside_the_cross(run):
    shorter = {"adaptor": {"duration_ms": 250, "first_duration_ms": 600}}
    trials = run(
        "tilt-aftereffect", ["baseline", "adapted"], levels=[-2, 1], repeats=1, before=shorter
    )
    assert [trial["after_pause"] for trial in trials] == [1, 0, 1, 0]
    for trial in trials:
        assert fitted_gabor(trial.shown()[0], 3)[2] == pytest.approx(trial["level"], abs=0.05)
        frames, onset = 36 if trial["after_pause"] else 15, trial.presentations[0].start
        before = np.array([trial.contrast(n) for n in range(onset - 13 - frames, onset)])
        wave = trial["adaptor.contrast"] * np.cos(2 * np.pi * 2 * np.arange(frames) / HZ)
        found = amount(before, gabor(PLACE - 3, 1, 2, 15, 0, 0.5))
        assert found == pytest.approx([0, *wave, *[0] * 12], abs=0.005)
        assert (before[:, 200, 320] < -0.8).all()


def test_vernier_offsets_of_a_fraction_of_a_pixel_are_on_the_screen(run):
    for trial in run(
        "vernier-acuity",
        ["close", "apart"],
        {"stimulus_ms": 100},
        levels=[-0.006, 0.002],
        repeats=1,
    ):
        image = trial.shown().mean(0) * (np.abs(PLACE.real - trial["position_deg.x"]) < 0.07)
        middles = -0.3, trial["upper.position_deg.y"] - 0.3
        lower, upper = (centre_of(image * (np.abs(PLACE.imag - y) < 0.272)) for y in middles)
        assert (upper - lower).real == pytest.approx(trial["level"], abs=0.01 * PIXEL_DEG)
        assert (upper - lower).imag == pytest.approx(trial["upper.position_deg.y"], abs=0.005)
        assert lower.real == pytest.approx(trial["position_deg.x"], abs=0.01 * PIXEL_DEG)


def test_crowding_shows_the_logged_gap_between_flankers_at_their_distance(run):
    names = ["at 3 deg", "at 6 deg"]
    for trial in run("crowding", names, {"stimulus_ms": 33.3}, levels=[0.7, 2], repeats=4):
        inner, target, outer = sorted(map(centre_of, figures(trial.shown().mean(0), -0.8)), key=abs)
        place, spacing = trial["position_deg.x"], trial["level"]
        assert [inner, outer] == pytest.approx([place - spacing, place + spacing], abs=0.005)
        gap = place - target
        assert gap / abs(gap) == pytest.approx(GAPS[trial.row["alternative"]], abs=0.05)


def lone_dots(image):
    image, place = image[70:330, 190:450], PLACE[70:330, 190:450]
    labels, count = ndimage.label(image > 0.03)
    light = ndimage.sum_labels(image, labels, np.arange(1, count + 1))
    lone = 1 + np.flatnonzero(np.abs(light / np.median(light) - 1) < 0.05)
    moments = (ndimage.sum_labels(image * part, labels, lone) for part in (place.real, place.imag))
    return np.column_stack(list(moments)) / light[lone - 1, None]


def test_dots_have_their_coherence_direction_and_speed(run):
    for trial in run("motion-coherence", ["slow", "fast"], levels=[0.16, 0.64]):
        dots, steps = [lone_dots(image) for image in trial.shown()], []
        for now, then in pairwise(dots):
            steps += list((then[KDTree(then).query(now)[1]] - now) @ [1, 1j])
        speed = np.median(np.abs(steps)) * HZ
        assert speed == pytest.approx(trial["speed_deg_per_s"], rel=0.02)
        # Dots that were replaced, or that met another, are left out.
        moved = np.array([step for step in steps if abs(abs(step) * HZ / speed - 1) < 0.15])
        along = np.abs(np.angle(moved / GAPS[trial.row["alternative"]], True)) < 9
        assert (along.mean() - 0.05) / 0.95 == pytest.approx(trial["level"], abs=0.06)


def test_each_side_drifts_at_its_logged_rate_and_contrast(run):
    standards = [{"standard": 4, "levels": [5.5]}]
    for trial in run(
        "speed-and-contrast", ["faint", "control"], {"stimulus_ms": 200}, standards=standards
    ):
        frames, down = trial.shown()[3:-3], 1 if trial["orientation_deg"] == 90 else -1
        for position, centre in ((1, -3), (2, 3)):
            inside = near(centre, 1.2)
            waves = [wave(2 * np.pi * PLACE[inside].imag) for wave in (np.cos, np.sin)]
            phasor = [1, 1j] @ np.linalg.lstsq(np.transpose(waves), frames[:, inside].T)[0]
            rate = -down * np.diff(np.unwrap(np.angle(phasor))) * HZ / (2 * np.pi)
            is_test = trial["test_position"] == position
            assert rate == pytest.approx(trial["level" if is_test else "standard"], abs=0.05)
            assert np.abs(phasor) == pytest.approx(trial["contrast"] if is_test else 0.7, rel=0.01)


def likeness_to(letter, image):
    ink = Image.new("L", (200, 200))
    ImageDraw.Draw(ink).text((20, 20), letter, 255, ImageFont.truetype(default_font(), 120))
    (seen,) = ndimage.find_objects(1 * ((image < -0.15) & near(0, 1.5)))
    resized = ink.crop(ink.getbbox()).resize(image[seen].shape[::-1])
    return np.corrcoef(np.ravel(resized), -image[seen].ravel())[0, 1]


def test_the_mask_follows_the_logged_letter_after_the_logged_delay(run):
    names, shorter = ["weak mask", "strong mask"], {"mask": {"duration_ms": 33.3}}
    for trial in run("backward-masking", names, levels=[0, 66.7], repeats=4, after=shorter):
        onset, delay = trial.presentations[0].start, round(trial["level"] * HZ / 1000)
        after = [trial.contrast(onset + n)[near(0, 0.9)] for n in range(1, delay + 4)]
        expected = [*[0] * delay, *[trial["mask.contrast"]] * 2, 0]
        assert [np.abs(each).mean() for each in after] == pytest.approx(expected, abs=0.01)
        letter = max("HKNZ", key=lambda letter: likeness_to(letter, trial.contrast(onset)))
        assert letter == trial.row["alternative"]


def test_the_cue_comes_100_ms_before_an_e_of_the_logged_size_place_and_direction(run):
    for trial in run(
        "cued-4afc", ["cued", "neutral"], {"stimulus_ms": 33.3}, levels=[0.6], repeats=4
    ):
        place = trial["position_deg.x"] + 1j * trial["position_deg.y"]
        (e,) = figures(trial.shown().mean(0), -0.8)
        # An E covers 17 of its 25 squares. Away from the centre a degree has 1.5% more pixels.
        size = np.sqrt(e.sum() / -0.8 * 25 / 17 / 1.015) * PIXEL_DEG
        assert size == pytest.approx(trial["level"], rel=0.01)
        arms = place - centre_of(e)
        assert arms / abs(arms) == pytest.approx(GAPS[trial.row["alternative"]], abs=0.05)
        onset = trial.presentations[0].start
        cues = [figures(trial.contrast(frame), -0.8) for frame in range(onset - 7, onset)]
        assert [len(each) for each in cues] == [0, 1, 1, 1, 0, 0, 0]
        expected = place if trial.row["condition"] == "cued" else 0
        assert centre_of(cues[1][0]) == pytest.approx(expected, abs=0.02)


@pytest.fixture
def film(booth, tmp_path):
    """Record a preset as `change` shortens it. Each trial has the frames that follow its onset."""

    def record(preset, change, presentations=1):
        config = YAML(typ="safe").load(presets()[preset])
        for block in config["blocks"]:
            for waiting in ("practice", "feedback", "break_every"):
                block.pop(waiting, None)
            block["timing"] = block.get("timing", {}) | {"gap_ms": 0, "fixation_ms": 0}
        config["observer"]["response_time_ms"] = 60
        change(config, config["blocks"][-1])
        window = FilmedQuickly(booth.display)
        window.reset_pointer = booth.display.reset_pointer
        profile = rig.monitor(photodiode={"size_mm": 3})
        outcome = rig.record_on(
            window, Experiment.model_validate(config), tmp_path, profile=profile
        )
        lit = ndimage.label([frame[-1, -1, 0] == 255 for frame in window.frames])[0]
        runs = [range(each.start, each.stop) for (each,) in ndimage.find_objects(lit)]
        rows = rig.rows(outcome.folder)
        rows = [row for row in rows if row["config_block"] == str(len(config["blocks"]))]
        runs = runs[-presentations * len(rows) :]
        assert len(runs) == presentations * len(rows) and len(rows) >= 4
        return [
            Seen(row, window.frames, runs[presentations * i :][:presentations])
            for i, row in enumerate(rows)
        ]

    return record


CLOSE = _mm / np.abs(_mm) * np.degrees(np.arctan(np.abs(_mm) / 600))
"""As `PLACE`, from half as far."""


def axis_of(weights):
    """The centre of some ink, and the clockwise tilt of its long axis."""
    centre = np.average(CLOSE, weights=weights)
    twice = np.average((CLOSE - centre) ** 2, weights=weights)
    return centre, (90 - np.angle(twice, deg=True) / 2) % 180


def test_the_contrast_that_is_logged_is_the_last_on_the_screen(film):
    def shorter(_config, block):
        block |= {"repeats": 2, "conditions": block["conditions"][:2]}

    for trial in film("contrast-adjustment", shorter):
        template = gabor(CLOSE, 1, trial["frequency_cpd"], 0, 0, 0.75) * (np.abs(CLOSE) < 3)
        frames = trial.shown()
        flicker = np.cos(2 * np.pi * (len(frames) - 1) / HZ)
        expected = [trial["start"], trial["response"] * flicker]
        assert amount(frames[[0, -1]], template) == pytest.approx(expected, rel=0.02, abs=0.001)


def test_the_gauges_ring_is_foreshortened_by_the_logged_slant(film):
    def shorter(_config, block):
        block |= {"repeats": 1, "levels": [35, 45, 55, 65], "conditions": block["conditions"][:1]}

    for trial in film("slant-gauge", shorter):
        light = (rig.CURVE[trial.greys[trial.presentations[0][-1]][..., 1]] - 10).clip(0)
        # The lower half has the ring alone, and its lowest point is in the middle.
        column = light * (np.abs(CLOSE.real - 5) < 0.1) * (CLOSE.imag < -0.2) * (CLOSE.imag > -2.3)
        height = -np.average(CLOSE.imag, weights=column * (column > 1))
        assert np.degrees(np.arccos(height / 1.95)) == pytest.approx(trial["response"], abs=1.5)


def test_the_remembered_gabor_is_gone_before_the_bar_that_is_left_at_the_logged_tilt(film):
    def shorter(_config, block):
        block |= {"repeats": 1, "levels": [20, 70, 110, 160], "conditions": block["conditions"][:1]}

    for trial in film("orientation-memory", shorter):
        spectrum = np.abs(np.fft.fft2(trial.shown()[0] * (np.abs(CLOSE - 6) < 2))) ** 2
        wave = np.fft.fftfreq(640) - 1j * np.fft.fftfreq(400)[:, None]
        tilt = -np.angle((wave**2 * spectrum * (np.abs(wave) < 0.2)).sum(), deg=True) / 2 % 180
        assert tilt == pytest.approx(trial["level"], abs=1.5)
        # A blank of 18 frames and a mask of 12 come first.
        probe = range(trial.presentations[0].stop + 30, len(trial.greys))
        inked = (
            f for f in probe if trial.contrast(f)[np.abs(np.abs(CLOSE) - 1) < 0.2].min() > -0.3
        )
        last = trial.contrast(next(inked) - 1)
        ink = -last * (np.abs(CLOSE) < 2) * (last < -0.05)
        assert (axis_of(ink)[1] - trial["response"] + 90) % 180 == pytest.approx(90, abs=0.5)
        assert np.abs(last[np.abs(CLOSE - 6) < 2]).max() < 0.03


def test_confidence_is_asked_after_a_patch_at_the_measured_contrast(film):
    def shorter(config, block):
        brief = {"gap_ms": 0, "stimulus_ms": 16.7, "between_ms": 16.7}
        config["blocks"][0] |= {"timing": brief, "adaptive": {"method": "quest", "trials": 50}}
        config["observer"] |= {"scale": {"kind": "power", "exponent": 4, "top": 0.05}}
        config["observer"]["response_time_ms"] = 5
        block |= {"repeats": 4, "timing": brief}

    template = gabor(CLOSE, 1, 2, 0, 0, 0.5) * (np.abs(CLOSE) < 2)
    for trial in film("confidence", shorter, presentations=2):
        test, blank = (amount(frames[0], template) for frames in trial.test_and_blank())
        assert [test, blank] == pytest.approx([1.1 * trial["detect.threshold"], 0], abs=0.002)
        after = (trial.contrast(trial.presentations[1].stop + frame) for frame in range(2))
        words = np.min(list(after), axis=0)[:-10] < -0.3
        assert words.sum() > 50 and np.abs(CLOSE[:-10][words]).min() > 3.5


def test_a_cue_is_on_its_conditions_side_100_ms_before_a_dot_that_the_answer_ends(film):
    def shorter(_config, block):
        block |= {"repeats": 2, "signal_probability": 0.7}
        block["timing"]["deadline_ms"] = 600

    for trial in film("posner-cueing", shorter):
        onset, aside = trial.presentations[0].start, np.abs(np.abs(CLOSE) - 6) < 2
        ink = [-trial.contrast(onset + f) * aside for f in range(-7, 1)]
        assert [each.max() > 0.3 for each in ink] == [0, 1, 1, 1, 0, 0, 0, trial["signal"]]
        side = -1 if "-6" in trial.row["position_deg"] else 1
        cued = side if trial.row["condition"] == "valid" else -side
        assert axis_of(ink[1] * (ink[1] > 0.05))[0] == pytest.approx(6 * cued, abs=0.03)
        if trial["signal"]:
            assert axis_of(ink[-1] * (ink[-1] > 0.05))[0] == pytest.approx(6 * side, abs=0.03)
        assert 0 < len(trial.presentations[0]) / HZ - trial["duration"] < 2.01 / HZ


def test_the_first_days_dots_move_as_the_staircases_start_and_answer_say(film):
    def shorter(_config, block):
        block["adaptive"]["trials"] = 4

    trials = film("learning", shorter)
    assert trials[0]["level"] == 0.8
    for trial in trials:
        frames = trial.shown() * (np.abs(CLOSE) < 2.5)
        step = 5 / HZ / np.degrees(1 / PX_PER_MM / 600)
        right, left = (
            (ndimage.shift(frames[:-1], (0, 0, way * step), order=1) * frames[1:]).sum()
            for way in (1, -1)
        )
        assert (right > left) == (trial.row["alternative"] == "right") and len(frames) == 24
