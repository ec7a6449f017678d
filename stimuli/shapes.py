"""Bars, optotypes and letters, upright, as each pixel's share of full contrast."""

from __future__ import annotations

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from .outlines import edge, pixel_size, round_window, stripe
from .text import check_letters

CAPITAL_TEXELS = 400
"""Letters are drawn with capitals about this high, and then reduced."""


def bar(x_deg: NDArray, y_deg: NDArray, length_deg: float, stroke_deg: float) -> NDArray:
    return stripe(x_deg, stroke_deg) * stripe(y_deg, length_deg)


def ring(x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float) -> NDArray:
    return round_window(x_deg, y_deg, size_deg, size_deg - 2 * stroke_deg)


def landolt_c(x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float) -> NDArray:
    """The gap is on the right, and as wide as the stroke."""
    gap = stripe(y_deg, stroke_deg) * edge(x_deg / pixel_size(x_deg))
    return ring(x_deg, y_deg, size_deg, stroke_deg) * (1 - gap)


def tumbling_e(x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float) -> NDArray:
    """A square, with three limbs that point to the right."""
    to_side = (size_deg - stroke_deg) / 2
    limbs = np.sum([stripe(y_deg - up, stroke_deg) for up in (-to_side, 0, to_side)], axis=0)
    spine = bar(x_deg + to_side, y_deg, size_deg, stroke_deg)
    return spine + limbs * stripe(x_deg - stroke_deg / 2, size_deg - stroke_deg)


def letter_t(x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float) -> NDArray:
    """A square T. It has the same two strokes as the L and the cross, and as much ink."""
    return _two_strokes(
        x_deg, y_deg - (size_deg - stroke_deg) / 2, x_deg, y_deg, size_deg, stroke_deg
    )


def letter_l(x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float) -> NDArray:
    aside = (size_deg - stroke_deg) / 2
    return _two_strokes(x_deg + aside, y_deg + aside, x_deg, y_deg, size_deg, stroke_deg)


def cross(x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float) -> NDArray:
    return _two_strokes(x_deg, y_deg, x_deg, y_deg, size_deg, stroke_deg)


def _two_strokes(
    from_upright: NDArray, from_level: NDArray, x: NDArray, y: NDArray, size: float, stroke: float
) -> NDArray:
    upright, level = stripe(from_upright, stroke), stripe(from_level, stroke)
    return upright * stripe(y, size) + level * stripe(x, size) - upright * level


def dot_pair(x_deg: NDArray, y_deg: NDArray, size_deg: float, dot_deg: float) -> NDArray:
    """One above the other. `size_deg` is from end to end."""
    aside = (size_deg - dot_deg) / 2
    return round_window(x_deg, y_deg - aside, dot_deg) + round_window(x_deg, y_deg + aside, dot_deg)


def gauge(
    x_deg: NDArray, y_deg: NDArray, size_deg: float, stroke_deg: float, slant_deg: float
) -> NDArray:
    """A slanted ring, and a normal as long as its radius, in parallel projection (Koenderink, van
    Doorn & Kappers, 1992). The stroke keeps its width on the screen."""
    radius, slant = (size_deg - stroke_deg) / 2, math.radians(slant_deg)
    across, up = np.abs(x_deg, dtype=np.float32), np.abs(y_deg, dtype=np.float32)
    height = max(radius * math.cos(slant), 1e-3 * radius)
    # The nearest point of the ellipse, found through its centres of curvature.
    cosine = sine = np.full_like(across, math.sqrt(0.5))
    for _ in range(3):
        squares = radius**2 - height**2
        x, y = squares / radius * cosine**2 * cosine, -squares / height * sine**2 * sine
        share = _length(radius * cosine - x, height * sine - y) / (
            _length(across - x, up - y) + 1e-12
        )
        cosine = np.clip(((across - x) * share + x) / radius, 0, 1)
        sine = np.clip(((up - y) * share + y) / height, 0, 1)
        length = _length(cosine, sine) + 1e-12
        cosine, sine = cosine / length, sine / length
    to_ring = _length(across - radius * cosine, up - height * sine)
    tip = radius * math.sin(slant)
    to_stick = _length(x_deg, y_deg - np.clip(y_deg, min(tip, 0), max(tip, 0)))
    return edge((stroke_deg / 2 - np.minimum(to_ring, to_stick)) / pixel_size(x_deg))


def _length(x: NDArray, y: NDArray) -> NDArray:
    """Several times as fast as `hypot`, which matters between two frames."""
    return np.sqrt(x * x + y * y)


def letters(x_deg: NDArray, y_deg: NDArray, size_deg: float, text: str, font: Path) -> NDArray:
    """`size_deg` is the height of a capital."""
    from scipy import ndimage

    per_deg = _ink(text, font)[1] / size_deg
    ink = _blurred_ink(text, font, max(round(pixel_size(x_deg) * per_deg), 1))
    middle_row, middle_column = (np.array(ink.shape) - 1) / 2
    rows, columns = middle_row - y_deg * per_deg, middle_column + x_deg * per_deg
    return np.clip(ndimage.map_coordinates(ink, [rows, columns], order=1), 0, 1)


@lru_cache(maxsize=64)
def _blurred_ink(text: str, font: Path, blur: int) -> NDArray:
    from scipy import ndimage

    ink = np.pad(_ink(text, font)[0].astype(np.float32) / 255, blur + 1)
    # Two box filters make the triangle. The second undoes an even one's shift of half a texel.
    for origin in (0, blur % 2 - 1):
        ink = ndimage.uniform_filter(ink, blur, mode="constant", origin=origin)
    return ink


def letters_size(text: str, font: Path) -> tuple[float, float]:
    """The width and height of a field that holds the letters, in heights of a capital."""
    ink, capital = _ink(text, font)
    return ink.shape[1] / capital, ink.shape[0] / capital


@lru_cache(maxsize=64)
def _ink(text: str, font: Path) -> tuple[NDArray, int]:
    """From 0 to 255. Centred on the ink from side to side, and on a capital from top to bottom."""
    check_letters(text, font)
    face = ImageFont.truetype(font, round(CAPITAL_TEXELS * 1.4))
    # Fonts of optotypes may lack an H, and then the text itself sets the height.
    capital = -int(face.getbbox("H", anchor="ls")[1] or face.getbbox(text, anchor="ls")[1])
    left, top, right, bottom = face.getbbox(text, anchor="ls")
    beyond = math.ceil(max(-top - capital, bottom, 0))
    image = Image.new("L", (math.ceil(right - left), capital + 2 * beyond))
    ImageDraw.Draw(image).text((-left, beyond + capital), text, 255, face, "ls")
    first, _, last, _ = image.getbbox() or (0, 0, image.width, 0)
    return np.asarray(image)[:, first:last], capital
