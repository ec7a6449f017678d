"""Colours in words: a stimulus's, what they mean, and the screen's primaries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .facts import Facts, joined, series

_HELD = {"xyz": "CIE 1931 XYZ values", "cones": "cone excitations"}
NOT_CALIBRATED = "named colours were fixed mixtures of the screen's guns, and were not calibrated"


def colour_in_words(facts: Facts) -> str:
    holds = facts.take("holds")
    return joined(
        [
            holds and f"given as {_HELD.get(holds, 'cone contrasts')}",
            facts.say(
                "colour {colour}",
                "L-cone contrast {colour.cones.l} times the contrast",
                "M-cone contrast {colour.cones.m} times",
                "S-cone contrast {colour.cones.s} times",
                "DKL azimuth {colour.azimuth_deg}°",
                "DKL elevation {colour.elevation_deg}°",
                "CIE 1931 x {colour.xy.x}",
                "CIE 1931 y {colour.xy.y}",
                "at {colour.luminance_cd_m2} cd/m²",
            ),
            "cones for a field of 10°" * (facts.take("cone_fundamentals_deg") == 10),
        ]
    )


def colour_conventions(block: Mapping[str, Any]) -> list[str]:
    """What the colours mean that any part of a block's stored settings has."""
    leaves = list(_leaves(block, ""))
    own = {path.rpartition(".")[2] for path, _ in leaves if ".parameters." in path}
    paths = " ".join(f"{path} {value}" for path, value in leaves if value is not None)
    dkl = "colour.azimuth_deg" in paths or "colour.elevation_deg" in paths
    cones = dkl or "colour.cones" in paths or ".holds cone" in paths
    unless = ", unless 10° is stated" * ("cone_fundamentals_deg 10" in paths)
    named = any(p.endswith(".colour") and isinstance(v, str) for p, v in leaves)
    named = named and "colour" not in own
    return [
        text
        for text, applies in {
            f"cones were the 2° fundamentals of Stockman & Sharpe (2000){unless}": cones,
            "in DKL space, azimuth 0° was L − M and 90° was +S, and each axis had a pooled cone "
            "contrast of 1 at a contrast of 1 (Brainard, 1996)": dkl,
            "a contrast, where one is given with a named colour or a chromaticity, was the share "
            "of the way to it from the background": named or "colour.xy" in paths,
            NOT_CALIBRATED: named,
        }.items()
        if applies
    ]


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if key not in ("labels", "instructions", "reference"):
                yield from _leaves(inner, path if key == "one_of" else f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, path)
    else:
        yield path, value


def primaries_in_words(monitor: Mapping[str, Any] | None) -> str:
    if not (colour := ((monitor or {}).get("calibration") or {}).get("colour")):
        return ""
    guns = series(
        f"{gun} ({x / (x + y + z):.3f}, {y / (x + y + z):.3f}, {y:.3g} cd/m²)"
        for gun, (x, y, z) in zip(("red", "green", "blue"), colour["xyz"], strict=False)
    )
    how = "computed" if colour["primaries_from"] == "spectra" else "approximated"
    return (
        f"each gun was linearised by its own curve. The primaries' CIE 1931 x, y and luminance "
        f"were {guns}, and black was {colour['xyz'][3][1]:.2g} cd/m². Cone excitations were {how} "
        f"from the primaries' {colour['primaries_from']}"
    )
