import numpy as np
import pytest
import seen
from scipy import ndimage

PLANE = {"kind": "plane", "aperture_deg": 5}


def picture(**settings):
    return seen.contrast(**PLANE | settings)[0]


def cast(shape, slant, per_side=1):
    """Where rays meet the plane, in degrees at a slant of 0, and whether they are well inside."""
    y, x = ((np.indices(np.multiply(shape, per_side)) + 0.5) / per_side - shape[0] / 2) / 4
    reach = 600 / (600 + y * np.tan(np.radians(slant))) / (1200 * np.tan(np.radians(0.5)))
    return x * reach, -y * reach / np.cos(np.radians(slant)), np.hypot(x, y) < 25


@pytest.mark.parametrize("texture", ["dots", "noise", "plaid"])
def test_tilt_turns_the_whole_picture_clockwise(texture):
    upright = picture(texture=texture, slant_deg=60)
    turned = picture(texture=texture, slant_deg=60, tilt_deg=90)
    assert np.abs(turned - np.rot90(upright, -1)).max() < 0.04
    oblique = picture(texture=texture, slant_deg=60, tilt_deg=35)
    assert np.corrcoef(oblique.flat, ndimage.rotate(upright, -35, reshape=False).flat)[0, 1] > 0.98


@pytest.mark.parametrize("slant", [0, 55, 82])
def test_a_plaid_matches_rays_cast_within_each_pixel(slant):
    image = picture(texture="plaid", slant_deg=slant, plaid_cpd=2)
    u, v, _ = cast(image.shape, slant, per_side=5)
    waves = [f(2 * np.pi * np.sqrt(2) * (u + s * v)) for s in (1, -1) for f in (np.cos, np.sin)]
    inside = cast(image.shape, slant)[2]
    basis = np.reshape(waves, (4, len(image), 5, -1, 5)).mean(axis=(2, 4))[:, inside].T
    weights = np.linalg.lstsq(basis, image[inside])[0]
    assert np.hypot(weights[::2], weights[1::2]) == pytest.approx([0.4, 0.4], rel=0.01)
    assert np.std(basis @ weights - image[inside]) < 0.005


def test_the_noises_amplitude_falls_as_one_over_frequency():
    images = np.array([picture(texture="noise", slant_deg=0, seed=seed) for seed in range(24)])
    middle = images[:, 33:177, 33:177]
    power = (np.abs(np.fft.fft2(middle * np.outer(*[np.hanning(144)] * 2))) ** 2).mean(0)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(144, seen.PIXEL_DEG)] * 2))
    band = (frequency > 1) & (frequency < 4)
    slope = np.polyfit(np.log(frequency[band]), np.log(power[band]) / 2, 1)[0]
    assert slope == pytest.approx(-1, abs=0.15)
    assert middle.std() == pytest.approx(0.18, rel=0.07)


def test_slanted_noise_is_the_same_texture_in_perspective():
    flat, slanted = (picture(texture="noise", slant_deg=slant) for slant in (0, 50))
    u, v, inside = cast(flat.shape, 50)
    inside &= np.hypot(u, v) < 2.3
    places = np.array([-v[inside], u[inside]]) / seen.PIXEL_DEG + len(flat) / 2 - 0.5
    assert np.corrcoef(ndimage.map_coordinates(flat, places), slanted[inside])[0, 1] > 0.995
