import numpy as np
import pytest
import seen

from psybooth.stimuli.geometry import NotDisplayableError

GABOR = {"kind": "gabor", "contrast": 0.6, "frequency_cpd": 1.5, "sd_deg": 0.3}


@pytest.mark.parametrize("seed", range(8))
def test_every_frame_of_a_moving_gabor_follows_its_equation(seed):
    rng = np.random.default_rng(seed)
    turn, phase, drift, flicker = rng.uniform([0, 0, -20, 0], [360, 360, 20, 15]) * [
        1,
        1,
        seed % 4 != 0,
        seed % 2 == 0,
    ]
    moving = {"drift_hz": drift, "flicker_hz": flicker}
    drawn = seen.layer(hz=85, **GABOR, orientation_deg=turn, phase_deg=phase, **moving)
    x, y = seen.degrees(drawn.box)
    across = x * np.cos(np.radians(turn)) - y * np.sin(np.radians(turn))
    low, high = drawn.extremes()
    for frame in (0, 1, 17, 250_000):
        t = frame / 85
        carrier = np.cos(2 * np.pi * (1.5 * across - drift * t) + np.radians(phase))
        expected = 30 * np.exp(-(x**2 + y**2) / 0.18) * carrier * np.cos(2 * np.pi * flicker * t)
        np.testing.assert_allclose(drawn.at(frame), expected, atol=0.005)
        assert (low - 1e-9 <= drawn.at(frame)).all() and (drawn.at(frame) <= high + 1e-9).all()
    assert len(drawn.images_cd_m2) <= 2


def test_positive_drift_moves_vertical_bars_right_and_horizontal_ones_down():
    for orientation, axis in ((0, 1), (90, 0)):
        drawn = seen.layer(**GABOR, drift_hz=6, orientation_deg=orientation)
        first, second = (np.unravel_index(drawn.at(n).argmax(), drawn.at(0).shape) for n in (0, 1))
        assert second[axis] - first[axis] >= 2


@pytest.mark.parametrize(
    "motion", [{"drift_hz": -30}, {"flicker_hz": 31}, {"drift_hz": 20, "flicker_hz": 11}]
)
def test_motion_past_the_temporal_nyquist_limit_is_refused(motion):
    with pytest.raises(NotDisplayableError, match="Nyquist limit of 30 Hz"):
        seen.layer(**GABOR, **motion)
    seen.layer(hz=120, **GABOR, **motion)


def test_flicker_at_half_the_refresh_rate_reverses_at_full_contrast():
    drawn = seen.layer(**GABOR, flicker_hz=30)
    np.testing.assert_allclose(drawn.at(7), -drawn.at(0), atol=1e-9)


@pytest.mark.parametrize(
    ("window", "area"),
    [
        ({"window": "disc"}, np.pi),
        ({"window": "ring", "hole_deg": 1}, 0.75 * np.pi),
        ({"window": "square"}, 4),
        ({"window": "square", "edge_deg": 0.5}, 4),
    ],
)
def test_a_window_has_its_area(window, area):
    image, _, _ = seen.contrast(kind="gabor", contrast=1, frequency_cpd=0, size_deg=2, **window)
    assert image.sum() * seen.PIXEL_DEG**2 == pytest.approx(area, rel=1e-3)
    assert image.max() == pytest.approx(1)


def test_a_soft_edge_is_a_raised_cosine_at_half_height_on_the_diameter():
    window = {"window": "ring", "size_deg": 4, "hole_deg": 1, "edge_deg": 0.6}
    image, x, y = seen.contrast(kind="gabor", contrast=1, frequency_cpd=0, **window)
    inside = np.minimum(2.3 - np.hypot(x, y), np.hypot(x, y) - 0.2).clip(0, 0.6)
    np.testing.assert_allclose(image, np.sin(inside / 0.6 * np.pi / 2) ** 2, atol=0.002)
