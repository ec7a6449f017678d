"""A stereogram has its figure in the two eyes together, and in neither alone."""

from dataclasses import replace

import numpy as np
import pytest
from disparity import arcsec, dots_disparities, shift_px
from scipy import ndimage, stats
from seen import stimulus

from psybooth.experiments.stereo.views import seen_layer
from psybooth.experiments.stimulus_settings.base import Draw
from psybooth.stimuli.geometry import Screen

SCREEN = Screen(800, 600, 200, 150, 600)
PIXEL_DEG = np.degrees(0.25 / 600)
SMALL = {"aperture_deg": 2, "dot_deg": 0.06, "density_per_deg2": 60}


def film(side, frames=1, seed=0, screen=SCREEN, **settings):
    made = stimulus(kind="stereogram", fresh_every_frames=1, **settings)
    draw = Draw(0, None, np.random.default_rng(seed), 60, frames)
    return seen_layer(made, replace(screen, eye_mm=30 * side), (0, 0), draw).images_cd_m2 / 50


def pair(**settings):
    left, right = (film(side, **settings)[0] for side in (-1, 1))
    y, x = (np.indices(left.shape) + 0.5 - len(left) / 2) * PIXEL_DEG
    return left, right, x, -y


def disparity_in(left, right, region):
    soft = ndimage.gaussian_filter(region.astype(float), 2)
    return arcsec(dots_disparities(left, right, soft, 25) * 0.25, 600)


@pytest.mark.parametrize("asked", [0.002, 0.011, -0.05, 0.3])
@pytest.mark.parametrize(("depth", "sign"), [("far", 1), ("near", -1)])
def test_figure_and_ground_have_their_disparities(asked, depth, sign):
    figure = {"figure": "bar", "figure_deg": 3, "orientation_deg": 90, "figure_y_deg": 0.8}
    left, right, x, y = pair(figure_disparity_deg=asked, depth=depth, disparity_deg=0.07, **figure)
    inside = (np.abs(x) < 1.1) & (np.abs(y - 0.8) < 0.3)
    assert disparity_in(left, right, inside) == pytest.approx(3600 * (0.07 + sign * asked), abs=5)
    ground = (y < 0) & (np.hypot(x, y) < 2.2)
    assert disparity_in(left, right, ground) == pytest.approx(3600 * 0.07, abs=5)


def test_a_corrugation_has_its_depth_frequency_phase_and_orientation():
    wave = {"frequency_cpd": 0.25, "orientation_deg": 60, "phase_deg": 40}
    left, right, x, y = pair(figure="corrugation", figure_disparity_deg=0.06, **wave)
    across = x * np.cos(np.radians(60)) - y * np.sin(np.radians(60))
    for at in np.linspace(-1.6, 1.6, 9):
        found = disparity_in(left, right, (np.abs(across - at) < 0.1) & (np.hypot(x, y) < 2.3))
        assert found == pytest.approx(108 * np.cos(np.pi / 2 * at + np.radians(40)), abs=10)


@pytest.mark.parametrize("asked", [-1, -0.5, 0, 0.4, 1])
def test_the_correlation_is_as_asked(asked):
    left, right = (film(side, 30, correlation=asked, **SMALL).ravel() for side in (-1, 1))
    assert np.corrcoef(left, right)[0, 1] == pytest.approx(asked, abs=0.04)


def test_each_frame_of_a_dynamic_stereogram_is_new_and_can_be_drawn_alone():
    made = stimulus(kind="stereogram", figure_disparity_deg=0.1, fresh_every_frames=2, **SMALL)

    def drawn(only):
        draw = Draw(0, None, np.random.default_rng(0), 60, 6, only=only)
        return seen_layer(made, replace(SCREEN, eye_mm=30), (0, 0), draw)

    whole = drawn(None)
    assert (whole.at(0) == whole.at(1)).all() and (whole.at(5) == drawn(5).at(0)).all()
    assert abs(np.corrcoef(whole.at(1).ravel(), whole.at(2).ravel())[0, 1]) < 0.1


def features(frames):
    """For each frame, in each of 4 × 12 parts: the light, the dots' cover, and their sharpness."""
    frames = frames[:, 4:-4, 4:-4][:, :72, :72]
    maps = frames, np.abs(frames), np.abs(np.diff(frames, axis=2, append=0))
    parts = [each.reshape(-1, 4, 18, 12, 6).mean(axis=(2, 4)) for each in maps]
    return np.hstack([each.reshape(len(frames), -1) for each in parts])


def tells_apart(first, second):
    """The p that the two sets of frames are alike in every feature."""
    p = stats.ttest_ind(features(first), features(second)).pvalue
    return np.nanmin(p) * len(p)


@pytest.mark.parametrize(
    "figure",
    [
        {"figure": "square", "figure_deg": 1, "figure_disparity_deg": 0.4},
        {"figure_deg": 1, "figure_disparity_deg": 0.4, "depth": "near", "disparity_deg": 0.3},
        {"figure": "corrugation", "frequency_cpd": 1, "figure_disparity_deg": 0.3},
        {"figure_deg": 1, "figure_disparity_deg": 0.024, "correlation": -0.5},
    ],
)
def test_one_eye_cannot_tell_a_figure_from_a_flat_field(figure):
    flat = film(-1, 250, seed=1, figure_disparity_deg=0, **SMALL)
    for side in (-1, 1):
        frames = film(side, 250, seed=2, **figure, **SMALL)
        assert tells_apart(frames, flat) > 0.001
        # Nor does any part repeat along a row, as where a shifted figure is copied.
        spectrum = (np.abs(np.fft.rfft(frames, axis=2)) ** 2).sum(axis=(0, 1))
        correlation = np.fft.irfft(spectrum)
        assert np.abs(correlation[5:40]).max() < 0.02 * correlation[0]


def test_that_test_would_find_the_gap_that_a_shifted_figure_leaves():
    flat, moved = (film(-1, 250, seed=s, figure_disparity_deg=0, **SMALL) for s in (1, 2))
    moved[:, 22:64, 22:23] = 0
    assert tells_apart(moved, flat) < 0.001


def test_the_aperture_stays_where_it_is_when_all_the_dots_move():
    settings = {"figure_disparity_deg": 0, "disparity_deg": 0.5, **SMALL}
    left, right = (np.abs(film(side, 300, **settings)).mean(0) for side in (-1, 1))
    assert abs(shift_px(*(np.minimum(each, 0.05) for each in (left, right)))) < 0.3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"figure": "corrugation", "figure_disparity_deg": 0.7}, "gradient is over 1"),
        ({"figure": "corrugation", "figure_deg": 1}, "fills the aperture"),
        ({"frequency_cpd": 2}, "not a corrugation"),
        ({"figure_x_deg": 3}, "outside the aperture"),
        ({"figure_disparity_deg": 6}, "share no dots"),
        ({"density_per_deg2": 1e6}, "give 1 to 20,000"),
    ],
)
def test_what_cannot_be_made_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        stimulus(kind="stereogram", **settings)
