import numpy as np
import pytest
import seen
from scipy import stats

from psybooth.stimuli.geometry import NotDisplayableError

NOISE = {"kind": "noise", "contrast": 0.15, "size_deg": 4, "fresh_every_frames": 1}


def film(frames=20, **settings):
    """The contrasts of the window's flat middle."""
    return seen.layer(frames, **NOISE | settings).images_cd_m2[:, 5:165, 5:165] / 50


def spectrum(images):
    taper = np.outer(*[np.hanning(160)] * 2)
    down, right = np.meshgrid(*[np.fft.fftfreq(160, seen.PIXEL_DEG)] * 2, indexing="ij")
    return (np.abs(np.fft.fft2(images * taper)) ** 2).mean(0), right, -down


@pytest.mark.parametrize("pattern", ["white", "binary", "band-pass"])
def test_noise_has_its_rms_contrast_no_mean_and_stays_within_its_stated_peak(pattern):
    images, drawn = film(60, pattern=pattern), seen.layer(60, **NOISE, pattern=pattern)
    assert images.std() == pytest.approx(0.15, rel=0.01)
    assert abs(images.mean()) < 0.002
    assert (np.abs(drawn.images_cd_m2) <= drawn.extremes()[1] + 1e-4).all()


def test_white_checks_are_gaussian_and_none_is_clipped():
    values = np.unique(film(check_deg=0.2)) / 0.15 * stats.truncnorm.std(-3, 3)
    assert stats.kstest(values, stats.truncnorm(-3, 3).cdf).pvalue > 0.001


def test_checks_have_their_size_even_when_it_is_not_whole_pixels():
    images = film(pattern="binary", check_deg=0.11)
    changes = (np.diff(images, axis=2) != 0).any(axis=(0, 1)).nonzero()[0]
    assert np.ptp(changes) / (len(changes) - 1) * seen.PIXEL_DEG == pytest.approx(0.11, rel=0.01)
    assert np.unique(images) == pytest.approx([-0.15, 0.15])


def test_band_pass_noise_is_flat_in_its_band_and_empty_outside():
    power, right, up = spectrum(film(60, pattern="band-pass", frequency_cpd=4, bandwidth_octaves=2))
    frequency = np.hypot(right, up)
    low, high = (power[(a < frequency) & (frequency < b)].mean() for a, b in ((2.6, 4), (6, 7.4)))
    assert low == pytest.approx(high, rel=0.07)
    assert power[(frequency < 1.4) | (frequency > 8.6)].sum() < 1e-3 * power.sum()


def test_oriented_noise_turns_clockwise_as_a_gabor_does():
    band = {"frequency_cpd": 6, "orientation_deg": 30, "orientation_range_deg": 20}
    power, right, up = spectrum(film(pattern="band-pass", **band))
    doubled = np.average(np.exp(2j * np.arctan2(-up, right)), weights=power)
    assert np.degrees(np.angle(doubled)) / 2 == pytest.approx(30, abs=1)
    assert abs(doubled) > 0.97


def test_in_the_periphery_the_band_is_in_degrees_at_the_eye():
    band = {"pattern": "band-pass", "frequency_cpd": 6, "orientation_range_deg": 10}
    means = []
    for position in ([0, 0], [18, 0]):
        power, right, _ = spectrum(film(60, **band, position_deg=position))
        means.append(np.average(np.abs(right), weights=power))
    assert means[1] / means[0] == pytest.approx(np.cos(np.radians(18)) ** 2, rel=0.015)


def test_a_sample_lasts_its_frames_and_is_independent_of_the_next():
    drawn = seen.layer(7, **NOISE | {"fresh_every_frames": 3})
    likeness = np.corrcoef([drawn.at(frame).ravel() for frame in range(7)])
    sample = np.arange(7) // 3
    np.testing.assert_allclose(likeness, sample == sample[:, None], atol=0.1)


def test_an_adaptors_memory_does_not_grow_but_a_targets_noise_never_repeats():
    small = NOISE | {"size_deg": 1}
    counts = [len(seen.layer(n, is_adaptor=True, **small).images_cd_m2) for n in (600, 36_000)]
    assert counts == [120, 120]
    assert len(seen.layer(600, **small).images_cd_m2) == 600
    with pytest.raises(NotDisplayableError, match=r"needs 4\.\d+ GB .* limit is 1 GB"):
        seen.layer(36_000, **NOISE)
