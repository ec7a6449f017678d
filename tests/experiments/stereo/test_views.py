"""What each eye is given, measured in composed frames."""

from dataclasses import replace

import numpy as np
import pytest
import rig
from disparity import arcsec, shift_px
from PIL import Image

from psybooth.analysis.errors import InputError
from psybooth.experiments.config import Experiment
from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer
from psybooth.experiments.showing.displayable import check_displayable
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box

PITCH_MM, DISTANCE_MM, HALF = 0.25, 600, 800
SIZES = {"width_mm": 400, "height_mm": 150, "distance_mm": DISTANCE_MM}
MONITOR = rig.monitor(2 * HALF, 600, **SIZES, stereo={"kind": "side-by-side"})
ANAGLYPH = MONITOR.changed(stereo={"kind": "anaglyph"})
GABOR = {"kind": "gabor", "contrast": 0.5, "sd_deg": 0.3, "frequency_cpd": 2}
NOISE = {"kind": "noise", "contrast": 0.15, "size_deg": 2}
BAR = {"kind": "shape", "shape": "bar", "contrast": 0.8, "stroke_deg": 0.06}
ARRAY = {
    "kind": "array",
    "count": 4,
    "layout": {"kind": "scatter", "size_deg": 3, "min_spacing_deg": 0.5},
}
SPARSE = ARRAY | {"layout": {"kind": "ring", "size_deg": 3}}
KINDS = {
    "gabor": GABOR,
    "drifting": GABOR | {"drift_hz": 4},
    "bar": BAR,
    "covering": {"kind": "shape", "shape": "disc", "luminance_cd_m2": 20},
    "letter": {"kind": "shape", "shape": "letter", "letter": "R", "contrast": 0.8},
    "white": NOISE | {"fresh_every_frames": 1},
    "binary": NOISE | {"pattern": "binary"},
    "band-pass": NOISE | {"pattern": "band-pass", "frequency_cpd": 6},
    "dots": {"kind": "dots", "coherence": 0.5, "aperture_deg": 3},
    "plane": {"kind": "plane", "slant_deg": 40, "aperture_deg": 3, "dot_deg": 0.3},
    "plaid": {"kind": "plane", "slant_deg": 40, "aperture_deg": 3, "texture": "plaid"},
    "stereogram": {"kind": "stereogram", "figure_disparity_deg": 0, "aperture_deg": 3},
    "images": {"kind": "images", "images": {1: "face.png"}, "level": 1, "width_deg": 2},
    "function": {
        "kind": "function",
        "file": "own.py",
        "function": "blob",
        "level": 1,
        "width_deg": 3,
    },
    "array": ARRAY | {"element": BAR | {"orientation_deg": {"uniform": [0, 180]}}},
    "array of noise": SPARSE | {"element": NOISE | {"size_deg": 1}},
}
OWN = """import numpy as np
def blob(level, x, y, rng):
    return 50 + 30 * np.exp(-(x**2 + y**2) / 0.2) * np.cos(9 * x + rng.uniform(0, 6))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stimuli")
    pixels = np.random.default_rng(0).integers(256, size=(20, 20), dtype=np.uint8)
    Image.fromarray(pixels).save(folder / "face.png")
    (folder / "own.py").write_text(OWN)
    return folder


def config(stimulus, folder=None, **changes):
    block = rig.classify(stimulus=stimulus, vary="position_deg.y", levels=[0, 0.01]) | changes
    context = {"folder": folder, "allow_code": True} if folder else None
    return Experiment.model_validate({"blocks": [block]}, context=context)


def target(experiment, monitor=MONITOR):
    trial = Sequence(experiment, 3).next_trial()
    return next(s for s in Composer(monitor).scenes(trial) if s.pictures)


def each_eye(experiment, monitor=MONITOR):
    """What the stimulus adds to the middle of each eye's picture."""
    scene = replace(target(experiment, monitor), eyes=())
    if monitor.stereo.kind == "anaglyph":
        light = flatten(scene, Box(HALF - 350, 100, 700, 400), 1) - scene.background_cd_m2
        assert (light[..., 1] == light[..., 2]).all()
        return light[..., 0], light[..., 1]
    boxes = (Box(left + 50, 100, 700, 400) for left in (0, HALF))
    return [flatten(scene, box, 1)[..., 0] - scene.background_cd_m2 for box in boxes]


@pytest.mark.parametrize("kind", KINDS)
def test_every_stimulus_has_its_disparity_to_5_seconds_of_arc(kind, folder):
    rng = np.random.default_rng(list(KINDS).index(kind))
    for azimuth, most in (0, 0.01), (0, 0.6), (4, 0.05), (-4, 0.6):
        asked = round(rng.uniform(-most, most), 5)
        stimulus = KINDS[kind] | {"disparity_deg": asked, "position_deg": [azimuth, 0]}
        left, right = each_eye(config(stimulus, folder))
        found = arcsec(shift_px(left, right) * PITCH_MM, DISTANCE_MM, azimuth)
        assert found == pytest.approx(3600 * asked, abs=5), (azimuth, asked)


@pytest.mark.parametrize("kind", KINDS)
def test_every_stimulus_goes_to_either_eye_alone_or_to_both(kind, folder):
    both = each_eye(config(KINDS[kind], folder))
    assert np.abs(both[0]).max() > 5
    np.testing.assert_array_equal(*both)
    for monitor in MONITOR, ANAGLYPH:
        for seeing, eye in enumerate(["left", "right"]):
            seen = each_eye(config(KINDS[kind] | {"eye": eye}, folder), monitor)
            np.testing.assert_allclose(seen[seeing], both[0], atol=1e-4)
            assert not seen[1 - seeing].any()


def test_each_eye_has_half_of_a_disparity():
    left, right = each_eye(config(BAR | {"disparity_deg": 0.4}))
    columns = np.arange(700) + 0.5 - 350
    places = [np.average(columns, weights=each.sum(0)) * PITCH_MM for each in (left, right)]
    assert np.degrees(np.arctan2(places, DISTANCE_MM)) == pytest.approx([-0.2, 0.2], abs=1 / 3600)


def test_half_a_pixel_of_disparity_leaves_the_contrast_of_fine_noise_as_it_was():
    shifted = KINDS["band-pass"] | {"disparity_deg": np.degrees(PITCH_MM / DISTANCE_MM)}
    plain, moved = (each_eye(config(each))[0] for each in (KINDS["band-pass"], shifted))
    assert moved.std() == pytest.approx(plain.std(), rel=0.01)


def test_noise_that_a_function_draws_for_each_pixel_is_the_same_in_both_eyes(tmp_path):
    (tmp_path / "own.py").write_text("blob = lambda _, x, y, rng: rng.uniform(20, 80, x.shape)")
    for asked in np.linspace(0.01, 0.1, 7).tolist():
        stimulus = KINDS["function"] | {"disparity_deg": asked, "position_deg": [2.01, 0]}
        left, right = (each[:, each.any(0)] for each in each_eye(config(stimulus, tmp_path)))
        np.testing.assert_array_equal(left[:, 1:-1], right[:, 1:-1])


def test_the_elements_of_an_array_have_eyes_and_disparities_of_their_own():
    def with_signal(**settings):
        array = SPARSE | {"element": BAR | {"size_deg": 0.5}, "disparity_deg": 0.1}
        return each_eye(config(array | {"signal": {"count": 1, "set": settings}}))

    signal = np.subtract(with_signal(disparity_deg=-0.33), with_signal(contrast=0))
    assert arcsec(shift_px(*signal) * PITCH_MM, DISTANCE_MM) == pytest.approx(-0.23 * 3600, abs=5)
    left, right = with_signal(eye="right")
    assert left.sum() / right.sum() == pytest.approx(3 / 4, abs=0.01)


@pytest.mark.parametrize(("eye", "items"), [("left", 4), ("right", 3), ("both", 3)])
def test_a_stream_goes_on_in_one_eye_while_the_other_gets_the_target(eye, items):
    flashes = {"stimulus": NOISE | {"eye": eye}, "onset_ms": -100, "repeat": 4, "every_ms": 50}
    experiment = config(GABOR | {"eye": "right"}, **{"with": {"flashes": flashes}})
    scenes = Composer(MONITOR).scenes(Sequence(experiment, 3).next_trial())
    layers = (layer for scene in scenes for layer in scene.eyes[eye == "right"].pictures)
    assert len({id(each.images_cd_m2) for each in layers if each.limits_cd_m2}) == items


def test_marks_follow_neither_the_eye_nor_the_disparity_of_the_trial():
    drawn = {"eye": {"one_of": ["left", "right"]}, "disparity_deg": {"uniform": [-0.4, 1.5]}}
    timing = rig.QUICK | {"fixation_ms": 50}
    block = rig.two_intervals(stimulus=rig.GABOR | drawn, timing=timing)
    sequence, marks = Sequence(rig.experiment(block), 0), set()
    while not sequence.finished:
        trial = sequence.next_trial()
        scenes = Composer(MONITOR).scenes(trial)
        marks |= {tuple(tuple(p.box for p in s.eyes[eye].above) for s in scenes) for eye in (0, 1)}
        sequence.update(sequence.row(trial, "left"))
    assert len(marks) == 1 and all(any(each) for each in marks)


@pytest.mark.parametrize(
    "changes",
    [
        {"stimulus": GABOR | {"eye": "left"}},
        {"vary": "disparity_deg"},
        {"conditions": {"disparity_deg": [0, 0.1]}},
        {"stimulus": GABOR | {"disparity_deg": {"uniform": [0, 0.1]}}},
        {"after": {"mask": {"stimulus": NOISE | {"eye": "right"}, "duration_ms": 50}}},
        {"stimulus": KINDS["stereogram"]},
        {"stimulus": KINDS["plane"] | {"disparity_slant_deg": 0}},
        {"stimulus": SPARSE | {"element": BAR | {"eye": {"one_of": ["both", "left"]}}}},
    ],
)
def test_a_profile_with_no_stereo_refuses_whatever_needs_two_eyes(changes):
    experiment = config(**{"stimulus": GABOR} | changes)
    check_displayable(experiment, MONITOR)
    with pytest.raises(InputError, match="has no `stereo`"):
        check_displayable(experiment, MONITOR.changed(stereo=None))


@pytest.mark.parametrize(
    "changes", [{"position_deg": [9, 0]}, {"position_deg": [-7, 0], "disparity_deg": -1.5}]
)
def test_a_stimulus_that_would_leave_its_eyes_half_is_refused(changes):
    check_displayable(config(GABOR | changes), ANAGLYPH)
    check_displayable(config(GABOR | {"position_deg": [-7, 0]}), MONITOR)
    with pytest.raises(InputError, match="runs out of each eye's own part of the screen"):
        check_displayable(config(GABOR | changes), MONITOR)


@pytest.mark.parametrize("seed", range(20))
def test_at_any_alignment_all_stays_in_its_half_and_off_the_photodiode(seed):
    rng = np.random.default_rng(seed)
    width, height = int(rng.integers(1500, 1700)), int(rng.integers(560, 640))
    stereo = {"kind": "side-by-side", "align_deg": rng.uniform(0, 2)}
    corner = str(rng.choice(["top-left", "bottom-right"]))
    composer = Composer(
        rig.monitor(width, height, **SIZES, stereo=stereo, photodiode={"corner": corner})
    )
    composer.eyes.move(*(rng.choice([-999, 999], 2)).tolist())
    *frames, photodiode = (patch.box for patch in composer.blank(50).above)
    assert len(frames) == 8 and all(composer.screen.holds(box) for box in frames)
    assert all(box.left + box.width <= width / 2 for box in frames[:4])
    assert all(box.left >= width / 2 for box in frames[4:])
    assert not any(box.overlaps(photodiode) for box in frames)
    apart = frames[4].left - frames[0].left - (width - width // 2), frames[0].top - frames[4].top
    assert apart == composer.eyes.offset


def test_what_a_stereo_profile_cannot_do_is_refused(folder):
    Image.new("RGB", (4, 4), "red").save(folder / "red.png")
    red = config(KINDS["images"] | {"images": {1: "red.png"}}, folder)
    check_displayable(red, MONITOR)
    with pytest.raises(InputError, match="anaglyph can show only greys"):
        check_displayable(red, ANAGLYPH)
    too_wide = MONITOR.changed(stereo={"kind": "side-by-side", "field_deg": [30, 10]})
    with pytest.raises(InputError, match="each eye has room for 17"):
        check_displayable(config(GABOR), too_wide)
    with pytest.raises(InputError, match="only one eye sees the mouse"):
        check_displayable(rig.experiment(rig.choice(keys="click")), MONITOR)
