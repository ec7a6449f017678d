"""Noise with a mean of 0, an RMS of 1 and a known peak, so that it never needs clipping."""

from __future__ import annotations

from typing import cast

import numpy as np
from numpy.typing import NDArray

from .geometry import NotDisplayableError
from .outlines import slopes

GAUSSIAN_CUT_SD = 3
_CUT_GAUSSIAN_SD = 0.986578
"""The SD of a unit Gaussian whose values beyond the cut are drawn again."""
PEAKS = {"binary": 1.0, "white": GAUSSIAN_CUT_SD / _CUT_GAUSSIAN_SD, "band-pass": 5.0}
"""The largest value of each kind."""
MOST_DRAWS = 200
"""Of one filtered sample. A field of two million pixels needs about four."""


def checks(
    x_deg: NDArray,
    y_deg: NDArray,
    *,
    check_deg: float,
    binary: bool,
    count: int,
    rng: np.random.Generator,
) -> NDArray:
    """Samples of independent squares. Each pixel takes the value of the square that it lies in."""
    column, row = (np.floor(grid / check_deg).astype(int) for grid in (x_deg, y_deg))
    square = (row - row.min()) * (np.ptp(column) + 1) + column - column.min()
    shape = count, square.max() + 1
    if binary:
        values = (2 * rng.integers(2, size=shape, dtype=np.int8) - 1).astype(np.float32)
    else:
        values = rng.standard_normal(shape, np.float32)
        while (beyond := np.abs(values) > GAUSSIAN_CUT_SD).any():
            values[beyond] = rng.standard_normal(int(beyond.sum()), np.float32)
        values /= _CUT_GAUSSIAN_SD
    return np.take(values, square, axis=1)


def band_pass(
    x_deg: NDArray,
    y_deg: NDArray,
    *,
    band_cpd: tuple[float, float],
    orientation_deg: float,
    orientation_range_deg: float,
    count: int,
    rng: np.random.Generator,
) -> NDArray:
    """Samples whose spectrum is flat over a band of frequencies and orientations."""
    shape = fast_shape(*x_deg.shape)
    per_row, per_column = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
    to_degrees = np.linalg.inv([slopes(x_deg), slopes(y_deg)]).T
    right_cpd, up_cpd = (a * per_row + b * per_column for a, b in to_degrees)
    frequency = np.hypot(right_cpd, up_cpd)
    off_deg = (np.degrees(np.arctan2(-up_cpd, right_cpd)) - orientation_deg + 90) % 180 - 90
    passed = (frequency >= band_cpd[0]) & (frequency <= band_cpd[1])
    passed &= np.abs(off_deg) <= orientation_range_deg / 2
    if not passed.any():
        raise NotDisplayableError(
            "the noise field is too small for so narrow a band; enlarge it, or widen the band"
        )
    samples = np.empty((count, *x_deg.shape), np.float32)
    for index in range(count):
        samples[index] = filtered(passed, shape, rng)[: x_deg.shape[0], : x_deg.shape[1]]
    return samples


def fast_shape(rows: int, columns: int) -> tuple[int, int]:
    """The least shape, of at least this size, whose Fourier transform is quick."""
    from scipy.fft import next_fast_len

    return cast("tuple[int, int]", (next_fast_len(rows, True), next_fast_len(columns, True)))


def filtered(amplitude: NDArray, shape: tuple[int, int], rng: np.random.Generator) -> NDArray:
    """Periodic Gaussian noise with this amplitude spectrum, laid out as by `rfft2`."""
    from scipy.fft import irfft2

    passed = np.nonzero(amplitude)
    spectrum = np.zeros(amplitude.shape, np.complex64)
    for _ in range(MOST_DRAWS):
        real, imaginary = rng.standard_normal((2, len(passed[0])), np.float32)
        spectrum[passed] = amplitude[passed] * (real + 1j * imaginary)
        # The inverse transform keeps only half the power of the first column.
        spectrum[:, 0] *= np.sqrt(2)
        sample = np.asarray(irfft2(spectrum, shape))
        sample /= sample.std()
        if np.abs(sample).max() <= PEAKS["band-pass"]:
            return sample
    raise NotDisplayableError("the noise field has too many pixels; make it smaller")
