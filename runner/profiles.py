"""Finding, reading and writing monitor profiles."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from ruamel.yaml import YAML, CommentedMap

from ..analysis.errors import InputError
from ..experiments.config import Experiment, presets
from ..experiments.config.yaml_file import load_settings
from ..experiments.monitor import Monitor
from ..experiments.stereo.booth import needs_stereo
from .storage import durable

EXAMPLE = "monitor"


def profile_path(monitor: str | Path) -> Path:
    """A path as it is; a bare name is a profile in the user's own settings folder."""
    path = Path(monitor)
    if path.is_file() or path.suffix in (".yaml", ".yml") or len(path.parts) > 1:
        return path
    return user_config_path("psybooth") / "monitors" / f"{monitor}.yaml"


def load_monitor(monitor: str | Path | None) -> Monitor:
    """The profile named or, with none, the uncalibrated example."""
    path = presets()[EXAMPLE] if monitor is None else profile_path(monitor)
    if not path.is_file():
        raise InputError(
            f"{path}: no such monitor profile; `psybooth calibrate {monitor}` makes it"
        )
    return load_settings(Monitor, path)


def monitor_for(experiment: Experiment, monitor: str | Path | None) -> Monitor:
    """The same. The example gets a stereoscope, if the experiment needs one."""
    profile = load_monitor(monitor)
    if monitor is None and needs_stereo(experiment):
        return profile.changed(stereo={"kind": "side-by-side"})
    return profile


def save_monitor(monitor: Monitor, path: Path) -> None:
    """Write a profile. Comments in an existing file are kept."""
    yaml = YAML()
    yaml.default_flow_style = None
    content: Any = yaml.load(path.read_bytes()) if path.is_file() else CommentedMap()
    for key, value in monitor.model_dump(mode="json", exclude_none=True).items():
        if content.get(key) != value:
            content[key] = value
    text = io.BytesIO()
    yaml.dump(content, text)
    path.parent.mkdir(parents=True, exist_ok=True)
    durable.replace(path, text.getvalue())
