"""Each eye's view of a plane, against rays cast in three dimensions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from seen import stimulus

from psybooth.experiments.stereo.views import seen_layer
from psybooth.experiments.stimulus_settings.base import Draw
from psybooth.stimuli.geometry import NotDisplayableError, Screen
from psybooth.stimuli.plane import Surface, footprints

PITCH, DISTANCE, APERTURE = 0.25, 500, 6
SCREEN = Screen(800, 600, 200, 150, DISTANCE)
RADIUS_MM = DISTANCE * np.tan(np.radians(APERTURE / 2))
DRAW = Draw(0, 0, np.random.default_rng(0), 60, 1)


def axes(slant, tilt):
    """Rows: across, along and the normal. x is right, y is up and z is away."""
    return Rotation.from_euler("xz", [slant, -tilt], degrees=True).as_matrix().T


def meet(origin, through, centre, normal):
    ray = through - origin
    return origin + ray * ((centre - origin) @ normal / (ray @ normal))[..., None]


def cast(x_mm, y_mm, eye_mm, texture, disparity, tilt, behind):
    """From the eye through the screen to the surface, and from between the eyes through that point
    to the plane that carries the texture. It gives the place there, in mm."""
    on_screen = np.stack(np.broadcast_arrays(x_mm, y_mm, float(DISTANCE)), axis=-1)
    eye, centre = np.array([eye_mm, 0, 0]), np.array([0, 0, DISTANCE])
    surface = meet(eye, on_screen, np.add(centre, [0, 0, behind]), axes(disparity, tilt)[2])
    textured = meet(np.zeros(3), surface, centre, axes(texture, tilt)[2])
    return (textured - centre) @ axes(texture, tilt)[:2].T


@pytest.mark.parametrize("seed", range(12))
def test_every_pixel_of_each_eye_shows_the_place_that_its_ray_meets(seed):
    rng = np.random.default_rng(seed)
    texture, disparity = rng.uniform(-70, 70, 2)
    tilt, behind, eye_mm = (
        rng.uniform(0, 360),
        rng.uniform(0, 80),
        rng.uniform(25, 38) * (-1) ** seed,
    )
    screen, surface = replace(SCREEN, eye_mm=eye_mm), Surface(disparity, behind)
    inside, seen = footprints(
        screen, slant_deg=texture, tilt_deg=tilt, aperture_deg=APERTURE, surface=surface
    )
    y, x = (np.array(np.nonzero(inside)) + 0.5 - len(inside) / 2) * PITCH
    expected = cast(x, -y, eye_mm, texture, disparity, tilt, behind)
    found = np.column_stack([seen.u, seen.v]) * 2 * DISTANCE * np.tan(np.radians(0.5))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "disparity"),
    [
        ({"slant_deg": 20, "disparity_slant_deg": 55}, 55),
        ({"slant_deg": 60, "disparity_slant_deg": -30, "tilt_deg": 90}, -30),
        ({"slant_deg": 45, "conflict_deg": -10, "tilt_deg": 215, "behind_mm": 40}, 35),
        ({"slant_deg": 50, "conflict_deg": 0, "texture": "random-dots"}, 50),
    ],
)
@pytest.mark.parametrize("eye_mm", [-34, 34])
def test_the_dots_are_where_rays_find_them(settings, disparity, eye_mm):
    plane = stimulus(kind="plane", aperture_deg=APERTURE, **settings)
    layer = seen_layer(plane, replace(SCREEN, eye_mm=eye_mm), (0, 0), DRAW)
    covered, rows, fine = layer.at(0) / (0.5 - 50), slice(20, None, 16), 10
    side, tile = len(covered), plane.tile(0, 0)
    at = ((np.arange(side * fine) + 0.5) / fine - side / 2) * PITCH
    x, y = at, -at.reshape(side, fine)[rows].reshape(-1, 1)
    texture = 0 if plane.texture == "random-dots" else plane.slant_deg
    places = cast(x, y, eye_mm, texture, disparity, plane.tilt_deg, plane.behind_mm)
    places = places / (2 * DISTANCE * np.tan(np.radians(0.25))) + np.divide(tile.size, 2)
    nearest, _ = KDTree(tile.centres, boxsize=tile.size).query(places % tile.size)
    on = (nearest < 0.5) & (np.hypot(x, y) < RADIUS_MM)
    expected = on.reshape(-1, fine, side, fine).mean(axis=(1, 3))
    assert np.sqrt(np.mean((covered[rows] - expected) ** 2)) < 0.005


def test_a_real_surface_is_the_same_as_one_cast_from_each_eye_alone():
    x, y = np.meshgrid(*[np.linspace(-20, 20, 5)] * 2)
    on_screen, (across, along, normal) = np.dstack([x, y, 0 * x + DISTANCE]), axes(50, 30)
    centre = np.array([0, 0, DISTANCE])
    direct = (meet(np.array([32, 0, 0]), on_screen, centre, normal) - centre) @ np.c_[across, along]
    np.testing.assert_allclose(cast(x, y, 32, 50, 50, 30, 0), direct, atol=1e-9)
    assert along[2] > 0 and axes(50, 90)[1][0] > 0


def test_slants_that_one_eye_could_not_see_are_refused():
    with pytest.raises(ValueError, match="disparity slant of 88"):
        stimulus(kind="plane", slant_deg=80, conflict_deg=8)
    with pytest.raises(ValueError, match="`conflict_deg` sets the disparity slant"):
        stimulus(kind="plane", conflict_deg=8, disparity_slant_deg=10)
    edge_on = stimulus(kind="plane", slant_deg=85, conflict_deg=0, tilt_deg=90, aperture_deg=4)
    with pytest.raises(NotDisplayableError, match="one eye would see the plane's horizon"):
        seen_layer(edge_on, replace(SCREEN, eye_mm=-32), (0, 0), DRAW)
