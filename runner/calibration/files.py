"""Readings that were taken elsewhere: a table, or a PsychoPy Monitor Center profile."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.errors import InputError
from ...analysis.tables.cells import numbers
from ...analysis.tables.sheets import name_key
from ...analysis.tables.spreadsheets import NoHeaderError, read_bytes, read_sheets
from ...experiments.monitor import Calibration, Spectra
from ...stimuli.colour import GUNS
from ..devices.photometer import CD_M2_PER_FOOT_LAMBERT
from ..storage.sidecar import timestamp
from .curve import calibration_from
from .primaries import Primaries, check_wavelengths, with_colour

MOST_WAVELENGTHS = 5000
_OF_GUNS = {gun: (gun,) for gun in GUNS}
_GREY = ("grey", "gray", "level", "dac", "rgb")
_LUMINANCE = ("lum", "cdm2", "reading")
_FOOT_LAMBERTS = re.compile(
    r"((?<![a-z])|(?<=luminance))(f|ft|foot)[\W_]*l(amberts?)?(?![a-z])", re.IGNORECASE
)
_NOT_LUMINANCE = re.compile(r"%|(?<![a-z])(lux|lx|fc|log|ln)(?![a-z])", re.IGNORECASE)


def from_table(path: Path) -> Calibration:
    wanted = {"grey": _GREY, "luminance": _LUMINANCE}
    advice = "two columns `grey` (0 to 255) and `luminance` (cd/m²), or for three guns add --colour"
    found = _columns(path, wanted, advice)
    readings, note = _in_cd_m2(path, *found["luminance"])
    with _in_file(path):
        return calibration_from(found["grey"][1].tolist(), readings.tolist(), path.name + note)


def from_colour_table(path: Path, primaries: Primaries) -> Calibration:
    advice = "four columns `grey` (0 to 255), `red`, `green` and `blue` (each alone, in cd/m²)"
    found = _columns(path, {"grey": _GREY} | _OF_GUNS, advice, white=("white", *_LUMINANCE))
    levels = found.pop("grey")[1].tolist()
    readings = {name: _in_cd_m2(path, *column) for name, column in found.items()}
    source = path.name + max(note for _, note in readings.values())
    with _in_file(path):
        grey = None
        if "white" in readings:
            grey = calibration_from(levels, readings["white"][0].tolist(), source)
        guns = np.array([readings[gun][0] for gun in GUNS])
        curve, colour = with_colour(grey, levels, guns, primaries)
    return Calibration(
        date=timestamp(),
        source=source,
        grey_levels=grey.grey_levels if grey else [],
        readings_cd_m2=grey.readings_cd_m2 if grey else [],
        curve_cd_m2=curve.round(7).tolist(),
        colour=colour,
    )


def read_spectra(path: Path) -> Spectra:
    wanted = {"wavelength_nm": ("wavelength", "nm", "lambda")} | _OF_GUNS
    advice = "four columns `wavelength_nm`, `red`, `green` and `blue`"
    found = _columns(path, wanted, advice, black=("black",))
    order = np.argsort(found["wavelength_nm"][1])
    with _in_file(path):
        if len(order) > MOST_WAVELENGTHS:
            raise InputError(f"it has more than {MOST_WAVELENGTHS:,} wavelengths; keep fewer")
        spectra = Spectra(**{name: values[order].tolist() for name, (_, values) in found.items()})
        check_wavelengths(spectra.wavelength_nm)
    return spectra


def _columns(
    path: Path, wanted: Mapping[str, tuple[str, ...]], advice: str, **optional: tuple[str, ...]
) -> dict[str, tuple[str, NDArray]]:
    """The heading and the numbers of each, which is known by how its heading starts."""

    def is_header(names: Sequence[str]) -> bool:
        return all(_named(names, starts) for starts in wanted.values())

    try:
        sheet, *more = read_sheets(path, is_header)
    except NoHeaderError:
        raise InputError(f"{path}: head {advice}") from None
    if more:
        raise InputError(f"{path}: several sheets have readings; save the right one as CSV")
    found = {}
    for key, starts in {**wanted, **optional}.items():
        for name in (names := _named(sheet.header, starts)):
            if len(names) > 1:
                raise InputError(f"{path}: both {name} and {names[1]} could be meant; keep one")
            found[key] = name, numbers(sheet, name, sheet.column(name))
    empty = ~np.isfinite([values for _, values in found.values()]).all(axis=0)
    if empty.any():
        first = "a grey level" if "grey" in wanted else "a wavelength"
        raise InputError(f"{sheet.place(int(empty.argmax()))}: {first} or a reading is missing")
    return found


def _in_cd_m2(path: Path, heading: str, values: NDArray) -> tuple[NDArray, str]:
    """And a note for the calibration's source, if they were converted."""
    if _NOT_LUMINANCE.search(heading):
        raise InputError(f'{path}: "{heading}" is not a luminance; give cd/m² or foot-lamberts')
    if _FOOT_LAMBERTS.search(heading):
        return (values * CD_M2_PER_FOOT_LAMBERT).round(5), ", converted from foot-lamberts"
    return values, ""


@contextmanager
def _in_file(path: Path) -> Iterator[None]:
    try:
        yield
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
