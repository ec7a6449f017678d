import numpy as np
import pytest
import seen
from scipy import ndimage

from psybooth.stimuli.motion import dot_paths


def paths(seed=0, **changes):
    settings = {"dots": 200, "frames": 60, "radius": 3, "step": 0.05, "direction_deg": 0}
    settings |= {"coherence": 0.3, "noise": "walk", "lifetime_frames": None, "repeats": False}
    return dot_paths(**settings | changes, rng=np.random.default_rng(seed)).places


@pytest.mark.parametrize("noise", ["direction", "walk", "position"])
@pytest.mark.parametrize("coherence", [0, 0.0125, 0.3, -0.5, 1])
def test_the_share_of_signal_steps_is_the_coherence(noise, coherence):
    steps = np.diff(paths(noise=noise, coherence=coherence, step=1e-5, direction_deg=90), axis=0)
    signal = np.abs(steps - np.copysign(1e-5, coherence) * 1j) < 1e-12
    assert signal.mean() == pytest.approx(abs(coherence), abs=2e-4)


def test_each_kind_of_noise_dot_moves_as_its_name_says():
    steps = {
        noise: np.diff(paths(noise=noise, coherence=0, step=1e-5), axis=0)
        for noise in ("direction", "walk", "position")
    }
    assert np.abs(steps["direction"] - steps["direction"][0]).max() < 1e-9
    assert np.abs(steps["walk"]) == pytest.approx(1e-5)
    assert abs(np.mean(steps["walk"][1:] / steps["walk"][:-1])) < 0.03
    # The mean distance between two random points of a disc.
    assert np.abs(steps["position"]).mean() == pytest.approx(3 * 128 / (45 * np.pi), rel=0.02)


@pytest.mark.parametrize("noise", ["direction", "walk"])
def test_density_stays_even_and_gives_no_clue_to_the_direction(noise):
    last = paths(dots=8000, coherence=0.5, step=0.3, noise=noise)[-1]
    assert np.abs(last).max() <= 3 and abs(last.mean()) < 0.07
    assert np.mean(np.abs(last) < 1.5) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize(("lifetime", "replaced"), [(None, 1 / 60), (6, 1 / 6)])
def test_dots_are_replaced_evenly_even_across_the_join_of_a_repeating_film(lifetime, replaced):
    film = paths(dots=6000, coherence=1, step=1e-6, lifetime_frames=lifetime, repeats=True)
    jumped = (np.abs(np.roll(film, -1, axis=0) - film) > 1e-5).mean(axis=1)
    assert jumped == pytest.approx(replaced, abs=4.5 * np.sqrt(replaced / 6000))


def test_every_dot_lives_for_its_lifetime():
    jumps = np.abs(np.diff(paths(step=1e-7, lifetime_frames=6), axis=0)) > 1e-6
    assert {int(gap) for dot in jumps.T for gap in np.diff(np.flatnonzero(dot))} == {6}


def test_a_drawn_dot_has_its_size_and_moves_at_its_speed_to_a_fraction_of_a_pixel():
    one = {"kind": "dots", "coherence": 1, "density_per_deg2": 0.04, "dot_deg": 0.1}
    drawn = seen.layer(10, **one, speed_deg_per_s=0.5, direction_deg=30)
    down, right = np.diff([ndimage.center_of_mass(drawn.at(n)) for n in range(10)], axis=0).T
    step_px = 0.5 / 60 / seen.PIXEL_DEG
    assert right - 1j * down == pytest.approx(step_px * np.exp(1j * np.pi / 6), abs=0.02)
    assert drawn.at(0).sum() / 40 * seen.PIXEL_DEG**2 == pytest.approx(np.pi * 0.05**2, rel=0.02)


def test_dots_that_overlap_are_no_lighter_than_one():
    drawn = seen.layer(5, kind="dots", coherence=0, density_per_deg2=30, aperture_deg=3)
    assert drawn.images_cd_m2.max() == pytest.approx(40)
    assert (drawn.images_cd_m2 <= drawn.extremes()[1] + 1e-4).all()
