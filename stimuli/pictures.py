"""Image files as linear light."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps


def linear_light(image: Image.Image, width_px: int, height_px: int) -> tuple[NDArray, NDArray]:
    """Decode sRGB, then resample. Gives red, green and blue from 0 to 1, and the opacity."""
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):
        # Pillow's own conversion would clip 16-bit grey at 255.
        grey = _decode(np.asarray(upright, np.float32) / 65535)
        colours, opacity = [grey] * 3, np.ones_like(grey)
    else:
        table = _decode(np.arange(256, dtype=np.float32) / 255)
        *bands, alpha = (np.asarray(band) for band in upright.convert("RGBA").split())
        colours, opacity = [table[band] for band in bands], alpha / np.float32(255)

    cover = _resampled(opacity, width_px, height_px)
    light = np.stack([_resampled(c * opacity, width_px, height_px) for c in colours], axis=-1)
    return np.clip(light / np.maximum(cover, 1e-9)[..., None], 0, 1), np.clip(cover, 0, 1)


def read_values(path: Path, longest_px: int) -> NDArray:
    """A NumPy file with three numbers for each pixel."""
    try:
        values = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        values = None
    if not (isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.ndim == 3):
        raise ValueError("save an array of floats, by row, column and value, with numpy.save")
    if values.shape[2] != 3 or not 0 < min(values.shape) <= max(values.shape) <= longest_px:
        raise ValueError(
            f"its shape is {values.shape}; give 3 values for each pixel, and at most {longest_px} "
            "pixels on a side"
        )
    if not np.isfinite(values).all():
        raise ValueError("some of its values are missing or infinite")
    return values


def resampled_values(values: NDArray, width_px: int, height_px: int) -> NDArray:
    return np.stack([_resampled(values[..., i], width_px, height_px) for i in range(3)], axis=-1)


def _resampled(values: NDArray, width_px: int, height_px: int) -> NDArray:
    # Bilinear never overshoots, so the result stays within the picture's own range.
    plane = Image.fromarray(values.astype(np.float32))
    return np.asarray(plane.resize((width_px, height_px), Image.Resampling.BILINEAR))


def _decode(value: NDArray) -> NDArray:
    """IEC 61966-2-1."""
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
