"""Text as a patch, so that it takes the same calibrated path as the stimuli."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, features

from .geometry import Box, NotDisplayableError, Patch

LINE_SPACING = 1.45
SMALLEST_PX = 7


@cache
def default_font() -> Path:
    """DejaVu Sans, which matplotlib ships: the same letters on every system."""
    return Path(str(distribution("matplotlib").locate_file(_DEJAVU)))


_DEJAVU = "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"


def text_patch(text: str, area: Box, *, size_px: int, font: Path, luminance_cd_m2: float) -> Patch:
    """Wrap text and centre it in an area, in smaller letters if it needs them."""
    check_letters(text, font)
    text = _joined(text)
    for size in range(max(size_px, SMALLEST_PX), SMALLEST_PX - 1, -1):
        face = ImageFont.truetype(font, size)
        lines = [
            line for part in text.strip().split("\n") for line in _wrap(part, face, area.width)
        ]
        line_px = round(size * LINE_SPACING)
        if line_px * len(lines) <= area.height:
            break
    else:
        raise NotDisplayableError(f"the text {text[:30]!r}… does not fit the screen; shorten it")
    width = min(round(max(map(face.getlength, lines))) + size, area.width)
    image = Image.new("L", (width, line_px * len(lines)))
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text(
            (width / 2, (row + 0.5) * line_px), _ordered(line), 255, face, "mm"
        )
    left = area.left + (area.width - width) // 2
    box = Box(left, area.top + (area.height - image.height) // 2, width, image.height)
    opacity = np.asarray(image) / 255
    return Patch(box, np.full_like(opacity, luminance_cd_m2), opacity)


def _wrap(paragraph: str, face: ImageFont.FreeTypeFont, width_px: int) -> list[str]:
    lines = [""]
    for word in re.findall(r"\s*\S+", paragraph):
        # Scripts without spaces, such as Chinese, break between characters.
        for piece in [word] if face.getlength(word) <= width_px else word:
            if face.getlength(lines[-1] + piece) > width_px:
                lines.append(piece.lstrip())
            else:
                lines[-1] += piece
    return lines


def check_letters(text: str, font: Path) -> None:
    letters = {c for c in _joined(text) if not c.isspace() and unicodedata.category(c) != "Cf"}
    if missing := sorted(c for c in letters if ord(c) not in _covered(font)):
        raise NotDisplayableError(
            f"the font {font.name} has no {' '.join(missing[:8])}; set `font` to a file that has"
        )
    # From Syriac to Khmer, scripts join or reorder their letters in ways that only Raqm knows.
    if any("\u0700" <= c < "\u1800" for c in letters) and not features.check("raqm"):
        raise NotDisplayableError(
            "this script needs the FriBiDi library. Install libfribidi0 on Linux or fribidi from "
            "Homebrew on a Mac; on Windows, put fribidi.dll beside python.exe"
        )


def _lacks_layout(text: str) -> bool:
    """Pillow lays out Hebrew and Arabic only with FriBiDi, which Windows and macOS do not have."""
    right_to_left = any(unicodedata.bidirectional(c) in ("R", "AL") for c in text)
    return right_to_left and not features.check("raqm")


def _joined(text: str) -> str:
    if not _lacks_layout(text):
        return text
    from arabic_reshaper import ArabicReshaper

    return ArabicReshaper({"delete_harakat": False}).reshape(text)


def _ordered(line: str) -> str:
    if not _lacks_layout(line):
        return line
    from bidi.algorithm import get_display

    return str(get_display(line))


@cache
def _covered(font: Path) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with TTFont(font, fontNumber=0, lazy=True) as face:
        return frozenset(face.getBestCmap() or ())
