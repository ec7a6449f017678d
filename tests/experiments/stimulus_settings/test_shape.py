import numpy as np
import pytest
import seen

LIGHT = {"kind": "shape", "contrast": 1, "polarity": "light"}


def area_and_centre(**settings):
    image, x, y = seen.contrast(**LIGHT | settings)
    return image.sum() * seen.PIXEL_DEG**2, np.average(x + 1j * y, weights=image)


def under_chord(radius, half_height):
    """The area of half a disc within this height of its diameter."""
    return half_height * np.sqrt(radius**2 - half_height**2) + radius**2 * np.arcsin(
        half_height / radius
    )


@pytest.mark.parametrize("turn", [0, 33])
@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ("bar", 1 / 5),
        ("tumbling-e", 17 / 25),
        ("landolt-c", np.pi * 0.16 - under_chord(0.5, 0.1) + under_chord(0.3, 0.1)),
    ],
)
def test_a_shape_has_its_area_at_any_orientation(shape, area, turn):
    assert area_and_centre(shape=shape, orientation_deg=turn)[0] == pytest.approx(area, rel=0.002)


@pytest.mark.parametrize("size", [0.1, 1])
def test_discs_and_rings_have_their_area(size):
    area = np.pi / 4 * size**2
    assert area_and_centre(shape="disc", size_deg=size)[0] == pytest.approx(area, rel=0.02)
    ring = area_and_centre(shape="ring", size_deg=2 * size, stroke_deg=size / 2)[0]
    assert ring == pytest.approx(3 * area, rel=0.02)


@pytest.mark.parametrize(
    ("settings", "error_px"),
    [
        ({"shape": "bar", "stroke_deg": 0.033}, 1e-4),
        ({"shape": "disc", "size_deg": 0.2}, 0.01),
        ({"shape": "letter", "letter": "H", "size_deg": 0.3}, 0.01),
    ],
)
def test_a_shape_moves_by_fractions_of_a_pixel_and_keeps_its_light(settings, error_px):
    offsets = np.linspace(0, 1, 11) * seen.PIXEL_DEG
    areas, centres = zip(
        *(area_and_centre(**settings, position_deg=[offset, 0]) for offset in offsets), strict=True
    )
    assert np.ptp(np.real(centres) - offsets) < error_px * seen.PIXEL_DEG
    assert abs(centres[0].real) < 0.05 * seen.PIXEL_DEG
    assert np.ptp(areas) < 0.01 * np.mean(areas)


@pytest.mark.parametrize("shape", ["landolt-c", "tumbling-e"])
@pytest.mark.parametrize(("turn", "opening"), [(0, 1), (90, -1j), (180, -1), (270, 1j)])
def test_the_opening_starts_on_the_right_and_turns_clockwise(shape, turn, opening):
    centre = area_and_centre(shape=shape, orientation_deg=turn)[1]
    assert -centre / abs(centre) == pytest.approx(opening, abs=0.01)


def test_a_letter_is_upright_unmirrored_and_as_high_as_asked():
    image, x, y = seen.contrast(**LIGHT, shape="letter", letter="L", size_deg=2)
    assert image.sum(axis=0).max() * seen.PIXEL_DEG == pytest.approx(2, rel=0.005)
    assert np.average(x, weights=image) < -0.1 and np.average(y, weights=image) < -0.1


def test_a_dark_shape_has_its_weber_contrast():
    image, _, _ = seen.contrast(kind="shape", shape="disc", contrast=0.4)
    assert (image.min(), image.max()) == pytest.approx((-0.4, 0))
