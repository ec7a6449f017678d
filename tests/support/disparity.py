"""Measure the disparity between two pictures, with none of the drawing's code."""

import numpy as np
from scipy.optimize import minimize_scalar


def shift_px(left, right, most_px=None):
    """How far the right picture lies to the right of the left: the peak of their correlation."""
    width = 2 * left.shape[1]
    frequency = np.fft.rfftfreq(width)
    cross = (np.fft.rfft(left, width).conj() * np.fft.rfft(right, width)).sum(0)
    # A slight blur keeps the steps of the pixels out of it.
    cross *= np.exp(-((frequency / 0.15) ** 2))
    lags = np.arange(-(most_px or width // 2), most_px or width // 2)
    near = lags[np.fft.irfft(cross)[lags].argmax()]

    def mismatch(lag):
        return -(cross @ np.exp(2j * np.pi * frequency * lag)).real

    return minimize_scalar(mismatch, bounds=(near - 1, near + 1), options={"xatol": 1e-4}).x


def arcsec(shift_mm, distance_mm, azimuth_deg=0):
    """The angle between two points that lie so far apart, round this direction."""
    turned = np.radians(azimuth_deg)

    def apart_mm(angle):
        return distance_mm * (np.tan(turned + angle / 2) - np.tan(turned - angle / 2))

    angles = np.linspace(-0.1, 0.1, 4001)
    return np.degrees(np.interp(shift_mm, apart_mm(angles), angles)) * 3600


def dots_disparities(left, right, region, most_px):
    """The shift of what lies in a soft region that is between the two eyes' places."""
    from scipy import ndimage

    found = shift_px(left * region, right * region, most_px)
    for _ in range(4):
        windows = [ndimage.shift(region, (0, side * found / 2), order=1) for side in (-1, 1)]
        found = shift_px(left * windows[0], right * windows[1], most_px)
    return found
