"""What must stay the same about the booth for trials to be comparable."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any


def setup(sitting: Mapping[str, Any]) -> dict[str, str]:
    """A sitting's eye and display in words, as far as they are known."""
    facts = {"eye": sitting["eye"]} if sitting["eye"] else {}
    if monitor := sitting["monitor"]:
        facts |= {
            "viewing distance": _words(monitor, "{} mm", "distance_mm"),
            "screen size": _words(monitor, "{} × {} mm", "width_mm", "height_mm"),
            "resolution": _words(monitor, "{} × {} pixels", "width_px", "height_px"),
            "refresh rate": _words(monitor, "{} Hz", "refresh_hz"),
        }
        stereo = monitor.get("stereo") or {"kind": "none"}
        red = f", red on the {stereo.get('red_eye')} eye" * (stereo["kind"] == "anaglyph")
        facts["stereo"] = stereo["kind"] + red
    if ipd_mm := sitting.get("stereo", {}).get("ipd_mm"):
        facts["distance between the eyes"] = f"{ipd_mm:g} mm"
    return facts


def setup_changes(sittings: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """A warning by topic ("Eye", "Set-up", "Calibration") if one observer's sittings differ."""
    seen: dict[str, dict[str, None]] = {}
    for sitting in sittings:
        facts = setup(sitting)
        if monitor := sitting["monitor"]:
            date = (monitor.get("calibration") or {}).get("date", "none")
            facts |= {
                "monitor": monitor.get("name"),
                "calibration": str(date)[:16].replace("T", " "),
            }
        for name, value in facts.items():
            seen.setdefault(name, {})[str(value)] = None
    changed = {name: " and ".join(values) for name, values in seen.items() if len(values) > 1}
    texts = {}
    if eyes := changed.pop("eye", None):
        texts["Eye"] = f"Different eyes ({eyes}) are pooled. To part them, analyse each session."
    if dates := changed.pop("calibration", None):
        texts["Calibration"] = f"Trials from different calibrations are pooled: {dates}."
    if changed:
        listed = "; ".join(f"{name} {values}" for name, values in changed.items())
        texts["Set-up"] = f"Trials from different displays are pooled: {listed}."
    return texts


def _words(monitor: Mapping[str, Any], pattern: str, *keys: str) -> str:
    return pattern.format(*(str(monitor.get(key)).removesuffix(".0") for key in keys))
