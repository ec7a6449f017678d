"""Two eyes in the window's own frames. The measurements use none of the drawing's code."""

import json

import numpy as np
import pytest
import rig
from disparity import arcsec, dots_disparities, shift_px
from read_back import Filmed
from ruamel.yaml import YAML
from scipy import ndimage

from psybooth.analysis import analyse
from psybooth.analysis.errors import InputError
from psybooth.experiments.config import Experiment, presets
from psybooth.runner.devices.display import Press
from psybooth.runner.model_responder import ModelResponder

PITCH_MM, DISTANCE_MM = 0.625, 1200
PIXEL_DEG = np.degrees(PITCH_MM / DISTANCE_MM)
KINDS = ["side-by-side", "anaglyph"]
Y, X = (np.indices((300, 290)) + 0.5 - [[[150]], [[145]]]) * PITCH_MM * [[[-1]], [[1]]]
"""In mm from an eye's centre."""


def monitor(kind="side-by-side", **stereo):
    stereo = {"kind": kind, "align_deg": 0.2, "field_deg": [8.7, 10]} | stereo
    return rig.monitor(distance_mm=DISTANCE_MM, photodiode={"size_mm": 3}, stereo=stereo)


class Film(Filmed):
    """Draws a still picture once, since software takes long over each frame."""

    last = None

    def flip(self, loaded, frame=0):
        if loaded is self.last:
            self.time += 1 / 60
            return self.time
        self.last = loaded
        return super().flip(loaded, frame)

    @property
    def targets(self):
        return [frame for frame in self.frames if frame[-1, -1, 0] == 255]


class Aligning(ModelResponder):
    def __init__(self, experiment, arrows):
        super().__init__(experiment)
        self.arrows = list(arrows)

    def press(self, keys, since, now, trial=None):
        if trial is None and "up" in keys and self.arrows:
            return Press(self.arrows.pop(0), now)
        return super().press(keys, since, now, trial)


def eyes(frame, kind="side-by-side", half=(150, 145), centres=None):
    """The luminances round the centre of the left and the right eye."""
    centres = centres or ([(160, 200), (480, 200)] if kind == "side-by-side" else [(320, 200)] * 2)
    guns = (1, 1) if kind == "side-by-side" else (0, 1)
    return [
        rig.CURVE[frame[y - half[0] : y + half[0], x - half[1] : x + half[1], gun]]
        for (x, y), gun in zip(centres, guns, strict=True)
    ]


def sittings(folder):
    return json.loads(next(folder.rglob("*_events.json")).read_text())["psybooth"]["sittings"]


@pytest.fixture
def run(booth, tmp_path):
    def record(config, profile, arrows=(), **options):
        film, responder = Film(booth.display), Aligning(config, arrows)
        folder = rig.record_on(film, config, tmp_path, responder, profile, **options).folder
        return film, rig.rows(folder), folder

    return record


def preset(name, **changes):
    config = YAML(typ="safe").load(presets()[name])
    block = config["blocks"][0]
    for waiting in ("adaptive", "practice", "feedback", "adaptation_s"):
        block.pop(waiting, None)
    block["timing"] |= {"gap_ms": 0, "fixation_ms": 0, "stimulus_ms": 50}
    block |= {"level_scale": "linear", "repeats": 2} | changes
    config["observer"]["response_time_ms"] = 1
    return Experiment.model_validate(config)


@pytest.mark.parametrize("kind", KINDS)
def test_on_film_a_faint_gabor_has_its_logged_disparity_to_5_seconds(run, kind):
    gabor = {"kind": "gabor", "contrast": 0.1, "sd_deg": 0.5, "phase_deg": {"uniform": [0, 360]}}
    levels = [-0.5, -0.013, -0.002, 0, 0.004, 0.03, 0.21]
    block = rig.classify(stimulus=gabor, vary="disparity_deg", levels=levels, repeats=1)
    film, rows, _ = run(rig.experiment(block), monitor(kind))
    assert len(rows) == len(levels)
    for row, frame in zip(rows, film.targets, strict=True):
        # The guns share their dither, which in a wide window would pass for zero disparity.
        left, right = (each - 50 for each in eyes(frame, kind, half=(45, 60)))
        found = arcsec(shift_px(left, right) * PITCH_MM, DISTANCE_MM)
        assert found == pytest.approx(3600 * float(row["level"]), abs=5)


def test_an_anaglyph_keeps_apertures_and_covering_shapes_to_their_own_eye(run):
    plane = {"kind": "plane", "aperture_deg": 4, "eye": "left", "dot_deg": 0.3}
    patch = {"kind": "shape", "shape": "disc", "luminance_cd_m2": 80, "eye": "right"}
    block = rig.classify(stimulus=plane, vary=None, levels=[0, 30], repeats=1)
    block["with"] = {"patch": {"stimulus": patch}}
    film, *_ = run(rig.experiment(block), monitor("anaglyph", red_eye="right"))
    for frame in film.targets:
        assert (frame[..., 1] == frame[..., 2]).all()
        red, cyan = eyes(frame, "anaglyph")
        radius = np.degrees(np.hypot(X, Y) / DISTANCE_MM)
        assert np.abs(red[radius < 0.4] - 80).max() < 1 and np.abs(red[radius > 0.6] - 10).max() < 1
        assert cyan.max() < 51 and np.median(cyan[radius < 1.9]) == pytest.approx(50, abs=1)


@pytest.mark.parametrize("kind", KINDS)
def test_the_frame_never_goes_off_and_both_eyes_get_every_mark_and_word(run, kind):
    timing = rig.BRIEF | {"fixation_ms": 50, "gap_ms": 50, "feedback_ms": 50}
    unseen = rig.GABOR | {"eye": "left", "sd_deg": 0.2}
    block = rig.rating(stimulus=unseen, levels=[0.001], timing=timing, break_every=2)
    film, *_ = run(rig.experiment(block, instructions="Sit still."), monitor(kind))
    pairs = [eyes(frame, kind, half=(180, 158)) for frame in film.frames]
    inside = np.zeros(pairs[0][0].shape, bool)
    inside[12:-12, 12:-12] = True
    frame = (pairs[0][0] < 25) & ~inside
    assert 0.4 < frame.sum() / (~inside).sum() < 0.7
    assert all(((each < 25) & ~inside == frame).all() for pair in pairs for each in pair)
    unlike = [np.abs(left - right).max() > 2 for left, right in pairs]
    assert sum(unlike) == 1 and unlike.index(True) < 3, "only the nonius lines"
    assert len({(left < 25)[inside].sum() for left, _ in pairs}) > 5


@pytest.mark.parametrize("kind", KINDS)
def test_the_arrows_move_all_that_follows_and_the_offset_is_logged(run, kind):
    bar = {"kind": "shape", "shape": "disc", "contrast": 0.9}
    block = rig.classify(stimulus=bar, vary="size_deg", levels=[1, 2], repeats=1)
    arrows = ["left"] * 9 + ["right", "up", "up", "down", "up"]
    film, _, folder = run(rig.experiment(block), monitor(kind), arrows, ipd_mm=58.5)
    left, right = (each < 25 for each in eyes(film.frames[1], kind, half=(80, 80)))
    for only, side in (left & ~right, -1), (right & ~left, 1):
        places = ndimage.center_of_mass(only, *[ndimage.label(only)[0], [1, 2]])
        directions = np.sign(np.subtract(places, 79.5)).tolist()
        assert sorted(directions) == sorted([[side, 0], [0, side]])

    logged = sittings(folder)[0]["stereo"]
    assert logged["offset_px"] == [-6, 2] and logged["ipd_mm"] == 58.5
    assert logged["offset_deg"] == pytest.approx([-6 * PIXEL_DEG, 2 * PIXEL_DEG], rel=1e-3)
    for frame in film.targets:
        dark = [50 - each for each in eyes(frame, kind, half=(60, 60))]
        (y0, x0), (y1, x1) = map(ndimage.center_of_mass, dark)
        assert [x1 - x0, y0 - y1] == pytest.approx([-6, 2], abs=0.05)
        same = eyes(frame, kind, (180, 156), logged["centres_px"])
        assert np.abs(same[0] - same[1]).max() < 2
    page = analyse(folder).path.read_text("utf-8")
    assert "moved the right eye" in page and "−10.7 arcmin to the right and 3.6 arcmin up" in page
    assert "between the eyes was 58.5 mm" in page and "field of 8.7° × 10.0°" in page
    assert ("mirror stereoscope" in page) == (kind == "side-by-side") != ("anaglyphs" in page)


def test_a_disparity_can_be_adjusted_and_the_last_frame_has_the_setting(run):
    bar = {"kind": "shape", "shape": "bar", "contrast": 0.8}
    dial = {"path": "disparity_deg", "range": [-0.3, 0.3], "step": 0.002}
    observer = {"sensory_sd": 0.05, "response_time_ms": 100}
    block = {"task": "adjust", "stimulus": bar, "adjust": dial, "repeats": 3, "observer": observer}
    film, rows, _ = run(rig.experiment(block), monitor())
    lit = np.array([frame[-1, -1, 0] == 255 for frame in film.frames])
    for row, last in zip(rows, np.flatnonzero(lit[:-1] & ~lit[1:]), strict=True):
        left, right = (each - 50 for each in eyes(film.frames[last], half=(30, 60)))
        found = arcsec(shift_px(left, right) * PITCH_MM, DISTANCE_MM)
        assert found == pytest.approx(3600 * float(row["response"]), abs=5)


def test_stereoacuity(run):
    film, rows, _ = run(preset("stereoacuity", levels=[0.002, 0.02, 0.1]), monitor())
    radius = np.degrees(np.hypot(X, Y) / DISTANCE_MM)
    assert len(rows) == 12 and len({row["condition"] for row in rows}) == 2
    for row, frame in zip(rows, film.targets, strict=True):
        left, right = (each - 50 for each in eyes(frame))
        disc, ground = (
            arcsec(dots_disparities(left, right, soft, 20) * PITCH_MM, DISTANCE_MM)
            for region in (radius < 0.8, (radius > 1.3) & (radius < 2.2))
            for soft in [ndimage.gaussian_filter(region.astype(float), 2)]
        )
        sign = {"near": -1, "far": 1}[row["alternative"]]
        assert disc - ground == pytest.approx(3600 * sign * float(row["level"]), abs=5)
        assert ground == pytest.approx(720 * (row["condition"] == "on a pedestal"), abs=5)


def test_dichoptic_masking(run):
    film, rows, _ = run(preset("dichoptic-masking", levels=[0.02, 0.2]), monitor())
    x, y = np.degrees(np.arctan(np.array([X, Y]) / DISTANCE_MM))
    gabor = np.exp(-(x**2 + y**2) / (2 * 0.7**2)) * np.cos(2 * np.pi * x) * (np.hypot(x, y) < 2.5)
    masks = {"no mask": [0, 0], "same eye": [0, 0.1], "other eye": [0.1, 0]}
    assert len(film.targets) == 2 * len(rows) == 24
    for number, frame in enumerate(film.targets):
        row = rows[number // 2]
        test = float(row["level"]) * (int(row["test_position"]) == 1 + number % 2)
        found = [((each / 50 - 1) * gabor).sum() / (gabor**2).sum() for each in eyes(frame)]
        assert found == pytest.approx(np.add(masks[row["condition"]], [0, test]), abs=0.001)


def stereo_slant(left, right, ipd_mm):
    """Of the plane through the points that each band of rows triangulates to, and its depth."""
    points, (left, right) = [], np.gradient([left, right], axis=2)
    for top in range(60, 240, 6):
        band = (slice(top, top + 6), slice(45, 245))
        soft = np.hanning(200) * np.ones((6, 1))
        shift_mm = dots_disparities(left[band], right[band], soft, 12) * PITCH_MM
        depth = DISTANCE_MM * ipd_mm / (ipd_mm - shift_mm)
        height = np.average(Y[band], weights=(soft * left[band]) ** 2)
        points.append((height * depth / DISTANCE_MM, depth - DISTANCE_MM))
    slope, behind = np.polyfit(*np.transpose(points), 1)
    return np.degrees(np.arctan(slope)), behind


def texture_slant(picture):
    """From how much the dots near the centre are foreshortened."""
    cover = (50 - picture) / 49.5
    labels, count = ndimage.label(cover > 0.5)
    ratios = []
    for on in (labels == label for label in range(1, count + 1)):
        if np.hypot(X[on].mean(), Y[on].mean()) < 30:
            ratios.append(Y[on].std() / X[on].std())
    return np.degrees(np.arccos(min(np.median(ratios), 1)))


def test_cue_combination(run):
    standards = [{"standard": 30, "levels": [55]}]
    film, rows, _ = run(preset("cue-combination", standards=standards), monitor(), ipd_mm=70)
    assert len(film.targets) == 2 * len(rows) == 16
    for number, frame in enumerate(film.targets):
        row, (left, right) = rows[number // 2], eyes(frame)
        is_test = int(row["test_position"]) == 1 + number % 2
        slant = float(row["level" if is_test else "standard"])
        if row["condition"] != "disparity alone":
            assert texture_slant(right) == pytest.approx(slant, abs=2.5)
        if row["condition"] == "texture alone":
            assert np.abs(left - 10).max() < 1
            continue
        found, behind = stereo_slant(left, right, 70)
        assert found == pytest.approx(slant + is_test * float(row["conflict_deg"]), abs=1)
        assert behind == pytest.approx(float(row[f"behind_mm_{1 + number % 2}"]), abs=0.5)


def test_a_recording_of_slant_needs_the_distance_between_the_eyes_once(tmp_path):
    plane = {"kind": "plane", "aperture_deg": 4, "conflict_deg": 0}
    config = rig.experiment(rig.classify(stimulus=plane, vary=None, levels=[0, 30], repeats=1))

    def record(**options):
        display = rig.FakeDisplay()
        return rig.record_on(display, config, tmp_path, profile=monitor(), **options).folder

    with pytest.raises(InputError, match="--ipd-mm"):
        record()
    with pytest.raises(InputError, match="leave --eye out"):
        record(ipd_mm=60, eye="left")
    assert not list(tmp_path.rglob("*_events.*"))
    assert [sittings(record(**given))[0]["stereo"]["ipd_mm"] for given in ({"ipd_mm": 60}, {})] == [
        60,
        60,
    ]
    with pytest.raises(InputError, match="--ipd-mm"):
        record(subject="02")


def test_each_sitting_has_its_own_alignment_and_the_same_eyes(tmp_path):
    config = rig.experiment(rig.yes_no(), sitting_limit_min=1e-4)

    def record(*keys, **options):
        display, responder = rig.FakeDisplay(), Aligning(config, keys)
        return rig.record_on(display, config, tmp_path, responder, monitor(), **options)

    record("right", "right", ipd_mm=60)
    with pytest.raises(InputError, match="distance between the eyes: was 60 mm, is now 66 mm"):
        record(ipd_mm=66)
    outcome = record("down")
    facts = [each["stereo"] for each in sittings(outcome.folder)]
    assert [(each["offset_px"], each["ipd_mm"]) for each in facts] == [([2, 0], 60), ([0, -1], 60)]
    assert outcome.done == 2
