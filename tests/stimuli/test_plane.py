"""Rendered pixels against ray casting and closed forms that share no code with the renderer."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from psybooth.stimuli.dots import DotTile, scatter_dots
from psybooth.stimuli.geometry import Screen
from psybooth.stimuli.plane import aperture_coverage, dot_coverage

SCREEN = Screen(1920, 1200, 496, 310, 600)
PITCH, DISTANCE = 496 / 1920, 600
DOT_MM = 2 * DISTANCE * np.tan(np.radians(0.25))
RADIUS_MM = DISTANCE * np.tan(np.radians(4.15))


def tile(seed=0):
    return scatter_dots((33.2, 99.6), coverage=0.35, spacing=1.083, rng=np.random.default_rng(seed))


def render(slant, dots, screen=SCREEN):
    return dot_coverage(screen, dots, slant_deg=slant, dot_deg=0.5, aperture_deg=8.3)


def cast(x_mm, y_mm, slant):
    """Where rays from the eye meet the plane: their depth over D, and place in dot diameters."""
    tilt = np.radians(slant)
    normal, up = (
        np.array([0, -np.sin(tilt), np.cos(tilt)]),
        np.array([0, np.cos(tilt), np.sin(tilt)]),
    )
    rays = np.stack(np.broadcast_arrays(x_mm, y_mm, float(DISTANCE)), axis=-1)
    depth = DISTANCE * normal[2] / (rays @ normal)
    hits = rays * depth[..., None] - [0, 0, DISTANCE]
    return depth, np.stack([hits[..., 0], hits @ up], axis=-1) / DOT_MM


def supersampled(slant, dots, rows, per_side):
    at = (np.arange(338 * per_side) + 0.5) / per_side - 169
    x, y = at * PITCH, -at[rows.start * per_side : rows.stop * per_side, None] * PITCH
    places = np.mod(cast(x, y, slant)[1] + np.divide(dots.size, 2), dots.size)
    nearest = KDTree(dots.centres, boxsize=dots.size).query(places, distance_upper_bound=0.5)[0]
    inside = np.isfinite(nearest) & (np.hypot(x, y) < RADIUS_MM)
    return inside.reshape(-1, per_side, 338, per_side).mean(axis=(1, 3))


def whole_dots(image):
    """Height above the centre, width and height of each dot clear of the rim and its neighbours."""
    labels, count = ndimage.label(image > 1e-6, np.ones((3, 3)))
    y, x = (np.indices(image.shape) + 0.5 - 169) * PITCH
    for label in range(1, count + 1):
        on = labels == label
        if np.hypot(x[on], y[on]).max() < RADIUS_MM - 2 * PITCH:
            spread = np.cov(x[on], y[on], aweights=image[on], bias=True) - np.eye(2) * PITCH**2 / 12
            height = 4 * np.sqrt(spread[1, 1])
            # Perspective shears a dot off the midline; its area over its height is its chord.
            width = image[on].sum() * PITCH**2 / (np.pi / 4 * height)
            yield -np.average(y[on], weights=image[on]), width, height


def sparse_tile():
    return scatter_dots((33.2, 99.6), coverage=0.1, spacing=2, rng=np.random.default_rng(3))


@pytest.mark.parametrize("slant", [0, 20, 45, 70, -45])
def test_dot_width_and_foreshortening_follow_projective_geometry(slant):
    y, width, height = np.transpose(list(whole_dots(render(slant, sparse_tile()))))
    depth, _ = cast(0, y, slant)
    step = 1e-3
    diameters_per_mm = (cast(0, y + step, slant)[1] - cast(0, y - step, slant)[1])[:, 1] / (
        2 * step
    )
    assert len(y) > 15
    np.testing.assert_allclose(width, DOT_MM / depth, rtol=0.02)
    np.testing.assert_allclose(height, 1 / diameters_per_mm, rtol=0.02)


def test_a_frontoparallel_dot_is_half_a_degree_and_the_aperture_337_pixels():
    image = render(0, DotTile(np.array([[50.0, 50.0]]), (100, 100)))
    assert 2 * np.sqrt(image.sum() / np.pi) == pytest.approx(20.27, abs=0.01)
    assert 2 * np.sqrt(aperture_coverage(SCREEN, 8.3).sum() / np.pi) == pytest.approx(337, abs=0.1)


@pytest.mark.parametrize("slant", [0, 40, 60])
def test_dot_density_rises_up_the_aperture_as_the_geometry_says(slant):
    y, x = (np.indices((338, 338)) + 0.5 - 169) * PITCH
    inside = np.hypot(x, y) < RADIUS_MM - DOT_MM
    plane_area = cast(x, -y, slant)[0] ** 3 / np.cos(np.radians(slant)) * PITCH**2
    counted = np.zeros(2)
    for seed in range(40):
        dots = scatter_dots(
            (33.2, 99.6), coverage=0.2, spacing=1.4, rng=np.random.default_rng(seed)
        )
        on = render(slant, dots) > 0.5
        labels, count = ndimage.label(on)
        centres = np.array(ndimage.center_of_mass(on, labels, range(1, count + 1)))
        row, column = centres.round().astype(int).T
        counted += np.bincount(row[inside[row, column]] >= 169, minlength=2)
    per_mm2 = 0.2 / (np.pi / 4 * DOT_MM**2)
    expected = [40 * per_mm2 * plane_area[inside & half].sum() for half in (y < 0, y > 0)]
    np.testing.assert_allclose(counted, expected, rtol=0.04)


@pytest.mark.parametrize("slant", [10, 70, 84])
def test_antialiasing_is_closer_to_the_truth_than_4x4_supersampling(slant):
    rows, dots = range(30, 42), tile()
    truth = supersampled(slant, dots, rows, 24)
    ours = np.sqrt(np.mean((render(slant, dots)[rows] - truth) ** 2))
    plain = np.sqrt(np.mean((supersampled(slant, dots, rows, 4) - truth) ** 2))
    assert ours < plain / 2


@pytest.mark.parametrize("seed", range(3))
def test_no_dots_overlap_and_they_cover_35_percent(seed):
    dots = tile(seed)
    offsets = np.abs(dots.centres[:, None] - dots.centres)
    distances = np.linalg.norm(np.minimum(offsets, dots.size - offsets), axis=-1)
    assert distances[np.triu_indices(len(distances), 1)].min() >= 1.083
    assert len(distances) * np.pi / 4 / np.prod(dots.size) == pytest.approx(0.35, abs=0.001)
    on = render(0, dots) > 0.9
    labels, count = ndimage.label(on)
    assert count > 80
    assert np.bincount(labels[on]).max() < np.pi / 4 * 20.27**2


def test_the_texture_fills_the_aperture_at_a_steep_slant():
    image, aperture = render(80, tile()), aperture_coverage(SCREEN, 8.3)
    for band in np.split(np.arange(336), 6):
        assert image[band].sum() / aperture[band].sum() == pytest.approx(0.35, abs=0.05)


def test_dots_stay_round_on_pixels_that_are_not_square():
    screen = Screen(1920, 1080, 496, 310, 600)
    image = render(0, DotTile(np.array([[50.0, 50.0]]), (100, 100)), screen)
    assert image.sum(axis=1).max() * 496 / 1920 == pytest.approx(DOT_MM, rel=0.01)
    assert image.sum(axis=0).max() * 310 / 1080 == pytest.approx(DOT_MM, rel=0.01)
