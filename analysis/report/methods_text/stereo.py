"""The stereoscope or the glasses, and the observers' eyes, in words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .facts import words


def stereoscope(sitting: Mapping[str, Any]) -> str:
    if not (facts := sitting.get("stereo")):
        return ""
    stereo = sitting["monitor"]["stereo"]
    how = "each eye saw its own half of the screen through a mirror stereoscope"
    if stereo["kind"] == "anaglyph":
        how = (
            f"stimuli were anaglyphs, with the red filter on the {stereo['red_eye']} eye and the "
            "cyan on the other. Luminances are those of all three guns without the filters, and "
            "leakage between the eyes was not cancelled"
        )
    frame = "{:.1f}° × {:.1f}°".format(*facts["field_deg"])
    return f"{how}. Both eyes saw all marks and text, and a fusion frame round a field of {frame}"


def observers_eyes(sittings: Sequence[Mapping[str, Any]]) -> list[str]:
    every = [each["stereo"] for each in sittings if each.get("stereo")]
    said = []
    if offsets := [each["offset_deg"] for each in every if each["offset_deg"]]:
        right, up = (_range(60 * x for x in each) for each in zip(*offsets, strict=True))
        said.append(
            "at the start of each sitting, the observer aligned the two eyes' pictures with nonius "
            f"lines, which moved the right eye's {right} arcmin to the right and {up} arcmin up"
        )
    if measured := [each["ipd_mm"] for each in every if each["ipd_mm"]]:
        said.append(f"the distance between the eyes was {_range(measured)} mm")
    if assumed := [each["assumed_ipd_mm"] for each in every if each["assumed_ipd_mm"]]:
        which = "where it was not given, it" if measured else "the distance between the eyes"
        said.append(f"{which} was taken to be {_range(assumed)} mm")
    return said


def _range(values: Iterable[float]) -> str:
    rounded = [round(each, 1) for each in values]
    return " to ".join(map(words, dict.fromkeys([min(rounded), max(rounded)])))
