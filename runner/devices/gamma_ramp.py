"""The graphics card's gamma ramp: the table through which each grey passes on its way out."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, c_int, c_uint, c_ulong, c_ushort, c_void_p
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...experiments.monitor import GREYS, IDENTITY, GammaRamp

_FEWEST_VALUES = 32
"""A ramp that anyone can see through has more different values than this."""
_RESET = {
    "win32": "in Colour Management, remove the monitor's profile",
    "darwin": "in Displays, turn off True Tone and choose the sRGB profile",
}.get(sys.platform, "run `xrandr --output NAME --gamma 1:1:1 --brightness 1`")
RAMP_CURE = f"Turn off the night light and any colour profile, and {_RESET}."
_FULL_RANGE = {
    "win32": "in the graphics driver's control panel, set the output or quantisation range to Full",
    "darwin": "connect the monitor by DisplayPort or USB-C",
}.get(sys.platform, 'with Intel graphics, run `xrandr --output NAME --set "Broadcast RGB" Full`')
RANGE_CURE = (
    f"Send the full range: {_FULL_RANGE}. In the monitor's own menu, choose the full RGB range, "
    "and reset its contrast and gamma."
)


def uneven_steps(first: int, last: int, ramp: GammaRamp | None) -> tuple[str, str]:
    """What was found and its cure, for greys that merge. `ramp` is `None` if it is not known."""
    found = (
        f"between grey {first} and {last}, some neighbouring greys are merged or two steps apart, "
        "so low contrasts would be wrong"
    )
    if ramp is None:
        cure = (
            "The cause is a limited range (16 to 235) on the link to the monitor, or a gamma ramp "
            f"that is not the identity. {RANGE_CURE} {RAMP_CURE}"
        )
    elif ramp.checksum == IDENTITY:
        cure = f"The link to the monitor probably sends a limited range (16 to 235). {RANGE_CURE}"
    else:
        cure = f"The gamma ramp is {ramp}. {RAMP_CURE} The link may also be limited. {RANGE_CURE}"
    return found, f"{cure} Then calibrate again."


def summarise(table: NDArray) -> GammaRamp | None:
    """`table` is by gun and entry, from 0 to 1. A virtual screen's holds nothing, or rubbish."""
    if (np.diff(table) < 0).any() or len(np.unique(table)) < _FEWEST_VALUES:
        return None
    levels = 255 * table[:, np.round(GREYS * (table.shape[1] - 1) / 255).astype(int)]
    # Drivers write the identity in several ways, which differ by less than a level.
    if np.abs(levels - GREYS).max() < 1:
        return GammaRamp(checksum=IDENTITY, white=[255] * 3, merged_greys=[])
    sent = levels.round().astype(np.uint8)
    return GammaRamp(
        checksum=sha256(sent.tobytes()).hexdigest()[:12],
        white=sent[:, -1].tolist(),
        merged_greys=GREYS[1:][np.diff(sent[1]) == 0].tolist(),
    )


def ramp_reader(win: Any) -> Callable[[], GammaRamp | None]:
    """For the monitor that a PsychoPy window is on. It gives `None` if the system does not tell."""
    if sys.platform == "linux":
        return _x11_reader(win.winHandle)

    def read() -> GammaRamp | None:
        if sys.platform == "win32":
            # PsychoPy's own reading swaps each entry's bytes, which spoils all but the identity.
            words, context = np.zeros((3, 256), np.uint16), ctypes.cast(win.winHandle._dc, c_void_p)
            ctypes.windll.gdi32.GetDeviceGammaRamp(context, words.ctypes)
            return summarise(words / 0xFFFF)
        try:
            table = win.backend.getGammaRamp()
        except OSError:
            return None
        return None if table is None else summarise(np.asarray(table, float))

    return read


class _Resources(ctypes.Structure):
    _fields_ = [("times", c_ulong * 2), ("count", c_int), ("crtcs", POINTER(c_ulong))]


class _Crtc(ctypes.Structure):
    _fields_ = [("time", c_ulong), ("corner", c_int * 2), ("size", c_uint * 2)]


class _Gamma(ctypes.Structure):
    _fields_ = [("size", c_int), ("guns", POINTER(c_ushort) * 3)]


def _x11_reader(window: Any) -> Callable[[], GammaRamp | None]:
    """By RandR, which has a ramp for each monitor. PsychoPy reads one for the whole X screen."""
    randr, display = ctypes.CDLL("libXrandr.so.2"), ctypes.cast(window._x_display, c_void_p)
    randr.XRRGetScreenResourcesCurrent.restype = POINTER(_Resources)
    randr.XRRGetCrtcInfo.restype, randr.XRRGetCrtcGamma.restype = POINTER(_Crtc), POINTER(_Gamma)
    unused, screen, ours = ctypes.byref(c_int()), window.screen, None
    if not randr.XRRQueryExtension(display, unused, unused):
        return lambda: None
    centre = np.array([screen.x + screen.width / 2, screen.y + screen.height / 2])
    if resources := randr.XRRGetScreenResourcesCurrent(display, c_ulong(window._window)):
        for crtc in resources.contents.crtcs[: resources.contents.count]:
            if info := randr.XRRGetCrtcInfo(display, resources, c_ulong(crtc)):
                inside = centre - info.contents.corner[:]
                if ours is None and ((inside >= 0) & (inside < info.contents.size[:])).all():
                    ours = c_ulong(crtc)
                randr.XRRFreeCrtcInfo(info)
        randr.XRRFreeScreenResources(resources)

    def read() -> GammaRamp | None:
        if ours is None or not (gamma := randr.XRRGetCrtcGamma(display, ours)):
            return None
        size = gamma.contents.size
        raw = b"".join(ctypes.string_at(gun, 2 * size) for gun in gamma.contents.guns)
        randr.XRRFreeGamma(gamma)
        return summarise(np.frombuffer(raw, np.uint16).reshape(3, size) / 0xFFFF)

    return read
