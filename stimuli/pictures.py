"""Image files as linear light."""

from __future__ import annotations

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

    def resampled(values: NDArray) -> NDArray:
        # Bilinear never overshoots, so the result stays within the picture's own range.
        plane = Image.fromarray(values.astype(np.float32))
        return np.asarray(plane.resize((width_px, height_px), Image.Resampling.BILINEAR))

    cover = resampled(opacity)
    light = np.stack([resampled(colour * opacity) for colour in colours], axis=-1)
    return np.clip(light / np.maximum(cover, 1e-9)[..., None], 0, 1), np.clip(cover, 0, 1)


def _decode(value: NDArray) -> NDArray:
    """IEC 61966-2-1."""
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)
