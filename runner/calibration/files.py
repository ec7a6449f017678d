"""Readings that were taken elsewhere: a table, or a PsychoPy Monitor Center profile."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis.errors import InputError
from ...analysis.tables.cells import numbers
from ...analysis.tables.sheets import name_key
from ...analysis.tables.spreadsheets import NoHeaderError, read_bytes, read_sheets
from ...experiments.monitor import Calibration
from ..devices.photometer import CD_M2_PER_FOOT_LAMBERT
from .curve import calibration_from

_GREY = ("grey", "gray", "level", "dac", "rgb")
_LUMINANCE = ("lum", "cdm2", "reading")
_FOOT_LAMBERTS = re.compile(r"(?<![a-z])(f|ft|foot)[\W_]*l(amberts?)?(?![a-z])", re.IGNORECASE)
_NOT_LUMINANCE = re.compile(r"%|(?<![a-z])(lux|lx|fc)(?![a-z])", re.IGNORECASE)


def from_table(path: Path) -> Calibration:
    def is_header(names: Sequence[str]) -> bool:
        return all(_named(names, starts) for starts in (_GREY, _LUMINANCE))

    try:
        sheets = read_sheets(path, is_header)
    except NoHeaderError:
        raise InputError(
            f"{path}: head two columns `grey` (0 to 255) and `luminance` (cd/m²)"
        ) from None
    sheet, values = sheets[0], []
    if len(sheets) > 1:
        raise InputError(f"{path}: several sheets have readings; save the right one as CSV")
    for starts in (_GREY, _LUMINANCE):
        name, *others = _named(sheet.header, starts)
        if others:
            raise InputError(f"{path}: both {name} and {others[0]} could be meant; keep one")
        values.append(numbers(sheet, name, sheet.column(name)))
    (heading,) = _named(sheet.header, _LUMINANCE)
    if _NOT_LUMINANCE.search(heading):
        raise InputError(f'{path}: "{heading}" is not a luminance; give cd/m² or foot-lamberts')
    source = path.name
    if _FOOT_LAMBERTS.search(heading):
        values[1] = (values[1] * CD_M2_PER_FOOT_LAMBERT).round(5)
        source += ", converted from foot-lamberts"
    empty = ~np.isfinite(values).all(axis=0)
    if empty.any():
        raise InputError(
            f"{sheet.place(int(empty.argmax()))}: a grey level or a reading is missing"
        )
    try:
        return calibration_from(values[0].tolist(), values[1].tolist(), source)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def from_monitor_center(path: Path) -> tuple[Calibration, dict[str, Any]]:
    """The latest calibration in a profile, and whatever the profile knows of the geometry."""
    try:
        calibrations = json.loads(
            read_bytes(path), object_hook=lambda part: part.get("__ndarray__", part)
        )
        latest = max(calibrations.values(), key=lambda each: each.get("calibDate") or 0)
        if latest.get("lumsPre") is not None:
            # The first row is grey; the others are the three guns.
            greys, readings = np.ravel(latest["levelsPre"]), np.atleast_2d(latest["lumsPre"])[0]
            source = f"PsychoPy profile {path.stem}"
        else:
            greys, readings = _from_gamma_grid(path, latest)
            source = f"the gamma fit of PsychoPy profile {path.stem}"
        calibration = calibration_from(greys.tolist(), readings.tolist(), source)
        geometry: dict[str, Any] = {"name": path.stem}
        if latest.get("distance"):
            geometry["distance_mm"] = 10.0 * latest["distance"]
        if latest.get("sizePix") and latest.get("width"):
            width_px, height_px = map(int, latest["sizePix"])
            width_mm = 10.0 * latest["width"]
            geometry |= {"width_px": width_px, "height_px": height_px, "width_mm": width_mm}
            geometry["height_mm"] = round(width_mm * height_px / width_px, 1)
        measured = datetime.fromtimestamp(latest["calibDate"]).astimezone()
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, IndexError) as error:
        raise InputError(f"{path}: not a PsychoPy Monitor Center profile ({error!r})") from error
    return calibration.model_copy(update={"date": measured.isoformat(timespec="seconds")}), geometry


def _from_gamma_grid(path: Path, calibration: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Evaluate the power law that Monitor Center fitted, where it kept no readings."""
    black, white, gamma, *rest = (calibration.get("gammaGrid") or [[0, 1, 1]])[0]
    method = calibration.get("linearizeMethod", 1)
    if white <= 1 or method not in (1, 2, 4):
        raise InputError(f"{path} holds no luminances in cd/m²; measure the monitor instead")
    greys = np.linspace(0, 255, 52)
    offset = {1: black, 2: 0, 4: rest[0] if rest else black}[method]
    low, high = (max(end - offset, 0) ** (1 / gamma) for end in (black, white))
    return greys, offset + (low + (high - low) * greys / 255) ** gamma


def _named(names: Sequence[str], starts: tuple[str, ...]) -> list[str]:
    return [name for name in names if name_key(name).startswith(starts)]
