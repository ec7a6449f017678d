"""The JSON beside each log: BIDS metadata, and psybooth's own record."""

from __future__ import annotations

import json
import platform
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from ...analysis.logs.format import LEVEL, Record, Sitting
from ...analysis.logs.tasks import record_columns

_PACKAGES = ("psybooth", "psychopy", "pyglet", "numpy", "scipy", "pandas", "pillow")


@cache
def software() -> dict[str, str]:
    versions = {package: version(package) for package in _PACKAGES}
    return versions | {"python": platform.python_version(), "system": platform.platform()}


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def dataset_description(mode: str) -> dict[str, Any]:
    return {
        "Name": f"psybooth sessions ({mode})",
        "BIDSVersion": "1.10.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "psybooth", "Version": software()["psybooth"]}],
    }


def encoded(content: dict[str, Any]) -> bytes:
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode(errors="replace")


def sidecar(label: str, record: Record, instructions: str) -> dict[str, Any]:
    units = {condition["axis"]["unit"] or "1" for condition in record["conditions"].values()}
    level_unit = units.pop() if len(units) == 1 else "arbitrary"
    content: dict[str, Any] = {"TaskName": label, "Instructions": instructions}
    for name, column in record_columns(record).items():
        unit = level_unit if column.units == LEVEL else column.units
        content[name] = {"Description": column.description} | ({"Units": unit} if unit else {})
    presentation = _presentation(record["sittings"][-1])
    return content | {"StimulusPresentation": presentation, "psybooth": record}


def _presentation(sitting: Sitting) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "SoftwareName": "psybooth",
        "SoftwareVersion": sitting["software"]["psybooth"],
        "OperatingSystem": sitting["software"]["system"],
    }
    if monitor := sitting["monitor"]:
        facts |= {
            "ScreenDistance": monitor["distance_mm"] / 1000,
            "ScreenSize": [monitor["width_mm"] / 1000, monitor["height_mm"] / 1000],
            "ScreenResolution": [monitor["width_px"], monitor["height_px"]],
            "ScreenRefreshRate": monitor["refresh_hz"],
        }
    return facts
