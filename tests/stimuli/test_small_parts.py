import numpy as np
import pytest
from PIL import Image, ImageFont, features

from psybooth.stimuli.envelopes import frame_gains
from psybooth.stimuli.geometry import Box, NotDisplayableError, Screen
from psybooth.stimuli.pictures import linear_light
from psybooth.stimuli.text import default_font, text_patch


def test_a_50_ms_ramp_at_60_hz_is_sampled_at_mid_frame():
    ramp = [1 / 6, 1 / 2, 5 / 6]
    np.testing.assert_allclose(frame_gains(12, 60, "linear", 50), [*ramp, *[1] * 6, *ramp[::-1]])
    raised_cosine = (1 - np.cos(np.pi * np.array(ramp))) / 2
    np.testing.assert_allclose(frame_gains(12, 60, "cosine", 50)[:3], raised_cosine)
    assert frame_gains(5, 100, "gaussian", 10)[[0, 1, 2]] == pytest.approx(np.exp([-2, -0.5, 0]))


@pytest.mark.parametrize("position", [(0, 0), (20, 0), (-9, 7)])
def test_degrees_are_true_visual_angles_off_axis_too(position):
    screen = Screen(2400, 1500, 800, 500, 600)
    box, x, y = screen.visual_angles(position, 4, 4)
    rows, columns = np.indices(x.shape) + 0.5
    rays = np.stack([box.left + columns - 1200, 750 - box.top - rows, np.full(x.shape, 1800)], -1)
    eccentricity = np.radians(np.hypot(*position))
    centre = [
        *np.multiply(position, np.radians(1) * np.sinc(eccentricity / np.pi)),
        np.cos(eccentricity),
    ]
    angles = np.degrees(np.arccos(rays @ centre / np.linalg.norm(rays, axis=-1)))
    np.testing.assert_allclose(np.hypot(x, y), angles, atol=1e-5)
    assert x[0, -1] > 1.9 and y[0, -1] > 1.9


def test_srgb_is_decoded_before_pictures_are_resampled():
    grey, _ = linear_light(Image.new("L", (4, 4), 188), 4, 4)
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (64, 32)))
    deep, _ = linear_light(Image.fromarray(np.full((4, 4), 188 * 257, np.uint16)), 4, 4)
    assert grey == pytest.approx(0.50289, abs=1e-4)
    assert deep == pytest.approx(0.50289, abs=1e-4)
    assert linear_light(stripes, 8, 8)[0][4, 4] == pytest.approx(0.5, abs=0.01)


def write(text, area=Box(0, 0, 400, 300)):
    return text_patch(text, area, size_px=20, font=default_font(), luminance_cd_m2=1)


@pytest.mark.parametrize("text", ["Drücke ←", "Нажмите пробел", "Πατήστε", "לחץ על רווח", "اضغط"])
def test_text_in_any_script_that_the_font_covers_is_drawn(text):
    assert write(text).opacity.sum() > 50


def test_hebrew_runs_right_to_left():
    ink = write("ש י").opacity.sum(axis=0)
    # The wide letter comes first, so it stands on the right.
    assert ink[len(ink) // 2 :].sum() > 1.5 * ink[: len(ink) // 2].sum()


@pytest.mark.skipif(not features.check("raqm"), reason="it compares with FriBiDi's layout")
@pytest.mark.parametrize("text", ["לחץ (Y) כדי לעצור, 12 פעמים", "اضغط على المفتاح 3 للمتابعة"])
def test_without_fribidi_hebrew_and_arabic_look_as_they_do_with_it(text, monkeypatch):
    def profile():
        ink = write(text).opacity.sum(axis=0)
        ink = np.trim_zeros(ink).cumsum()
        return np.interp(np.linspace(0, 1, 50), np.linspace(0, 1, len(ink)), ink / ink[-1])

    expected = profile()
    monkeypatch.setattr(ImageFont.core, "HAVE_RAQM", False)
    assert np.abs(profile() - expected).max() < 0.02


def test_letters_that_the_font_lacks_are_refused_rather_than_drawn_as_boxes():
    with pytest.raises(NotDisplayableError, match="has no 按"):
        write("按")


def test_long_text_is_wrapped_and_shrunk_to_fit_or_else_refused():
    box = write("word " * 150).box
    assert box.width <= 400 and box.height <= 300
    with pytest.raises(NotDisplayableError, match="does not fit"):
        write("line\n" * 100)
