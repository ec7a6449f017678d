"""Pixels read back from a real PsychoPy window, through a known monitor curve."""

import numpy as np
import pytest
import rig
from read_back import Filmed
from scipy.optimize import least_squares

from psybooth.experiments.design.sequence import Sequence
from psybooth.experiments.scene import Composer, Scene
from psybooth.stimuli.frames import flatten
from psybooth.stimuli.geometry import Box
from psybooth.stimuli.layers import Layer

PX_PER_MM, DISTANCE_MM = 1.6, 600


@pytest.fixture
def film(booth):
    return Filmed(booth.display)


def degrees():
    """Each pixel's direction, by plain trigonometry. Good to 0.5% within 5° of the centre."""
    rows, columns = np.indices((400, 640)) + 0.5
    return (
        np.degrees(np.arctan(px / PX_PER_MM / DISTANCE_MM)) for px in (columns - 320, 200 - rows)
    )


def gabor(frequency=1.0, orientation=0.0, phase=0.0, sd=0.5, right=0.0, up=0.0):
    x, y = degrees()
    x, y, angle = x - right, y - up, np.radians(orientation)
    # Bars that have turned clockwise run along (sin, cos).
    across = x * np.cos(angle) - y * np.sin(angle)
    return np.exp(-(x**2 + y**2) / (2 * sd**2)) * np.cos(
        2 * np.pi * frequency * across + np.radians(phase)
    )


def contrast_of(luminance, template):
    return ((luminance / 50 - 1) * template).sum() / (template**2).sum()


def scenes(block, **fields):
    config = rig.experiment(block)
    trial = Sequence(config, 0).next_trial()
    trial.fields.update(fields)
    return [scene for scene in Composer(rig.monitor()).scenes(trial) if scene.pictures]


def one_gabor(level, **stimulus):
    block = rig.yes_no(stimulus=rig.GABOR | stimulus, mark_intervals=False)
    return scenes(block, level=level)[0]


@pytest.mark.parametrize("contrast", [0.001, 0.0035, 0.01, 0.1, 0.9])
def test_gabor_contrast_is_within_2_percent_and_the_mean_luminance_unchanged(film, contrast):
    # Dither noise is about 0.3 cd/m² a pixel. So many frames bring its share down to 0.6%.
    seen = film.mean_luminance(one_gabor(contrast, sd_deg=2), max(round(0.0005 / contrast**2), 12))
    assert contrast_of(seen, gabor(sd=2)) == pytest.approx(contrast, rel=0.02)
    assert seen.mean() == pytest.approx(50, rel=2e-4)


def test_each_gabor_parameter_is_recovered_from_pixels(film):
    asked = {"frequency_cpd": 1.5, "orientation_deg": 30, "phase_deg": 70, "sd_deg": 0.7}
    seen = film.mean_luminance(one_gabor(0.3, pedestal=0.2, position_deg=[2, -1.5], **asked), 2)
    start = [0.4, 1.4, 27, 50, 0.6, 1.95, -1.45]
    fit = least_squares(lambda p: (p[0] * gabor(*p[1:]) - (seen / 50 - 1)).ravel(), start)
    assert fit.x == pytest.approx([0.5, 1.5, 30, 70, 0.7, 2, -1.5], rel=0.015)
    # Clockwise: the bars run from lower left to upper right.
    along, across = ((np.roll(seen - 50, (-5, x), (0, 1)) * (seen - 50)).sum() for x in (3, -3))
    assert along > 0 > across


def test_flankers_are_collinear_and_stay_in_the_blank(film):
    flankers = {"contrast": 0.4, "distance_deg": 3}
    seen = film.mean_luminance(one_gabor(0.0, flankers=flankers, orientation_deg=90), 2)
    found = [contrast_of(seen, gabor(orientation=90, right=right)) for right in (-3, 0, 3)]
    assert found == pytest.approx([0.4, 0, 0.4], abs=0.008)


@pytest.mark.parametrize("position", [1, 2])
def test_side_by_side_the_test_is_where_the_log_says_and_the_standard_has_its_own_settings(
    film, position
):
    block = rig.two_intervals(
        levels=None,
        standards=[{"standard": 0.2, "levels": [0.5]}],
        layout="side-by-side",
        spacing_deg=6,
        standard_stimulus={"orientation_deg": 90},
    )
    seen = film.mean_luminance(scenes(block, test_position=position)[0], 2)
    test_at = -3 if position == 1 else 3
    assert contrast_of(seen, gabor(right=test_at)) == pytest.approx(0.5, rel=0.02)
    assert contrast_of(seen, gabor(orientation=90, right=-test_at)) == pytest.approx(0.2, rel=0.02)


def test_the_12_frames_of_a_200_ms_interval_carry_the_ramped_contrast_in_the_logged_order(
    film, tmp_path
):
    timing = {"gap_ms": 0, "stimulus_ms": 200, "ramp_ms": 50, "between_ms": 100}
    config = rig.experiment(rig.two_intervals(levels=[0.6], timing=timing))
    outcome = rig.record_on(film, config, tmp_path, profile=rig.monitor(photodiode={"size_mm": 5}))
    lit = np.array([frame[-1, -1, 0] == 255 for frame in film.frames])
    starts = np.flatnonzero(lit[1:] & ~lit[:-1]) + 1
    assert lit.sum() == 48 and np.diff(starts)[[0, 2]].tolist() == [18, 18]
    ramp, template = 0.6 * np.array([1, 3, 5, 6, 6, 6, 6, 6, 6, 5, 3, 1]) / 6, gabor()
    for row, pair in zip(rig.rows(outcome.folder), starts.reshape(2, 2), strict=True):
        for position, start in enumerate(pair, 1):
            frames = [rig.CURVE[frame[..., 0]] for frame in film.frames[start - 1 : start + 13]]
            expected = [0, *ramp * (row["test_position"] == str(position)), 0]
            assert [contrast_of(f, template) for f in frames] == pytest.approx(expected, abs=0.004)
            # The brackets mark a blank interval too, and only the interval.
            assert [(f[:380] < 10).sum() > 30 for f in frames] == [False, *[True] * 12, False]


def test_the_window_adds_moving_layers_as_flatten_does(film):
    noise = {"kind": "noise", "contrast": 0.1, "size_deg": 6, "fresh_every_frames": 2}
    dots = {"kind": "dots", "coherence": 1, "contrast": 0.2, "polarity": "dark", "dot_deg": 0.3}
    block = rig.yes_no(
        stimulus=rig.GABOR | {"drift_hz": 7, "flicker_hz": 3},
        timing={"stimulus_ms": 100, "ramp_ms": 33, "keep_fixation": True},
        **{"with": {"noise": {"stimulus": noise}, "dots": {"stimulus": dots}}},
    )
    (scene,) = scenes(block, level=0.4)
    film.set_curve(rig.CURVE)
    (loaded,) = film.load([scene])
    for frame in range(6):
        film.flip(loaded, frame)
        asked = np.interp(flatten(scene, Box(0, 0, 640, 400), frame), rig.CURVE, np.arange(256))
        assert np.abs(film.frames[-1] - asked).max() < 1.001


def test_blanks_are_dithered_afresh_on_each_frame(film):
    film.set_curve(rig.CURVE)
    (blank,) = film.load([Scene(float(rig.CURVE[180:182].mean()))])
    film.flip(blank), film.flip(blank)
    first, second = (frame[..., 0].ravel() for frame in film.frames)
    assert np.unique(first).tolist() == [180, 181]
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01


def test_a_patch_reaches_the_screen_pixel_for_pixel_upright_and_in_colour(film):
    greys = np.random.default_rng(0).integers(0, 256, (31, 47, 3))
    film.set_curve(np.arange(256.0))
    film.flip(*film.load([Scene(7, pictures=[Layer(Box(101, 52, 47, 31), greys[None] - 7.0)])]))
    expected = np.full((400, 640, 3), 7)
    expected[52:83, 101:148] = greys
    assert np.abs(film.frames[0] - expected).max() <= 1
    assert (film.frames[0] != expected).mean() < 1e-4


def test_on_a_high_dpi_screen_sizes_are_in_physical_pixels(booth, monkeypatch):
    monkeypatch.setattr(booth.display._win, "clientSize", np.array([320, 200]))
    assert booth.display.size_px == (640, 400)


def test_one_image_can_be_shown_at_two_places(booth):
    image = np.full((1, 10, 10), 30.0)
    scene = Scene(50, pictures=[Layer(Box(left, 100, 10, 10), image) for left in (100, 300)])
    seen = Filmed(booth.display).mean_luminance(scene, 2)
    assert seen[105, [105, 205, 305]] == pytest.approx([80, 50, 80], abs=1)
