"""The slants that a plane's texture and its disparities give, from its settings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

SLANTS = ("slant_deg", "disparity_slant_deg", "conflict_deg")
Slants = tuple[float | None, float | None]
"""Of texture and of disparity. `None` is a cue that the stimulus lacks."""


def slants(plane: Mapping[str, Any]) -> Slants:
    """Both eyes see a plain picture as flat, so its disparities give a slant of 0."""
    slant, conflict = plane.get("slant_deg") or 0.0, plane.get("conflict_deg")
    disparity = (plane.get("disparity_slant_deg") or 0.0) if conflict is None else slant + conflict
    return (
        None if plane.get("texture") == "random-dots" else slant,
        disparity if plane.get("eye", "both") == "both" else None,
    )


def in_a_cue_study(condition: Mapping[str, Any]) -> dict[str, Any] | None:
    """For a logged condition in which the level sets a slant that is shown in stereo or to one eye,
    and chance has no part in the cues: what `plan_cues` needs of it."""
    test, paths = condition["stimulus"], condition.get("level_paths", ())
    planes = test, condition["standard_stimulus"] or test
    if test["kind"] != "plane" or not paths or not set(paths) <= set(SLANTS):
        return None
    if any(isinstance(each.get(name), dict) for each in planes for name in (*SLANTS, "eye")):
        return None
    in_stereo = paths != ["slant_deg"] or any(test.get(name) is not None for name in SLANTS[1:])
    if not in_stereo and test.get("eye", "both") == "both":
        return None
    factors = vary if isinstance(vary := test.get("vary"), dict) else {paths[0]: 1}
    timing = {name: condition["presentation"].get(name) for name in ("stimulus_ms", "layout")}
    return {"planes": planes, "factors": factors, "timing": timing}
