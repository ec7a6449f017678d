"""An observer's 2-IFC experiment, with comparisons read from their difference scale."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from ruamel.yaml import YAML, CommentedSeq

from ...analysis.errors import InputError
from ...analysis.jobs import Pool
from ...analysis.logs.format import Condition, Record
from ...analysis.mlds.comparisons import suggest_comparisons
from ...analysis.mlds.method import MLDS
from ..config import Experiment, presets
from ..config.mistakes import Mistake
from ..design.levels import as_logged
from ..showing.timing import OF_A_PRESENTATION, Timing
from ..tasks.block import Block
from ..tasks.two_presentation import MUST_BE_EVEN
from .fitted_observer import observer_like

PAPER_STANDARDS = (26, 37, 53, 64)
_SHOWN = ("name", "stimulus", "before", "with", "after", "vary", "adaptation_s")


def follow_up_config(
    pool: Pool,
    record: Record,
    folder: Path,
    standards: Sequence[float] | None,
    trials: int | None = None,
) -> tuple[str, list[str]]:
    """The YAML text for a file in `folder`, and notes on what had to be chosen.

    `record` is the pool's sidecar. With a number of `trials`, the joint model places them,
    starting from the scale.
    """
    condition = record["conditions"][pool.group["condition"]]
    own_axis_of = None if pool.varies else condition["stimulus"]["kind"]
    if own_axis_of == "images":
        raise InputError(
            "pictures exist only at their own levels, so choose the comparisons by hand"
        )
    if not standards and own_axis_of != "plane":
        raise InputError("name the standards, as in --standards 0.2,0.4")
    scale: Any = next(iter(MLDS.plan_pool(pool, {"bootstrap": 0, "diagnostics": 0}))).compute()
    suggested = suggest_comparisons(scale, standards or PAPER_STANDARDS)
    notes = [note for each in suggested for note in each.notes if not trials]

    yaml = YAML()
    yaml.width, yaml.default_flow_style = 100, None
    lines = presets()["slant-2ifc"].read_text("utf-8").splitlines()
    # The preset's comments are about its own comparisons.
    config = yaml.load("\n".join(line for line in lines if not line.lstrip().startswith("#")))
    (block,) = config["blocks"]
    scaled = record["config"]["blocks"][int(pool.rows["config_block"].iloc[-1]) - 1]
    place = list(block).index("stimulus")
    for key, value in reversed(_shown(scaled, condition).items()):
        block.pop(key, None)
        block.insert(place, key, value)
    notes.append(_keep_timing(block["timing"], condition["presentation"]))
    block["standards"] = CommentedSeq(
        {"standard": each.standard, "levels": each.levels} for each in suggested
    )
    block["break_every"] = 2 * sum(len(each.levels) for each in suggested)
    if own_axis_of != "plane":
        del block["instructions"], block["mark_intervals"]
    fitted = observer_like(pool, scale.levels.tolist())
    points = fitted.model_dump()["scale"]["points"]
    points = {x: round(y, 3) for x, y in points.items()}

    placed = "Comparisons at d′ = ±0.5, 1, 2 and 3 on"
    if trials:
        if trials % 2:
            raise InputError(f"--trials {MUST_BE_EVEN}; use {trials + 1}")
        placed, span = "The joint model places the trials, starting from", scale.levels[[0, -1]]
        for each in block["standards"]:
            each["levels"] = _choices(each["standard"], each["levels"], span)
        block["adaptive"] = {"method": "joint", "trials": trials, "scale": points}
        block["break_every"] = 80
        del block["repeats"]

    loaded = _loaded(yaml, config, folder)
    # A model observer's scale is of what the screen shows, the pedestal included.
    pedestal = loaded.variants[0].test.base_level if loaded.varies_own_axis else 0
    on_screen = {as_logged(x + pedestal): y for x, y in points.items()}
    config["observer"] = {"scale": {"kind": "table", "points": on_screen}}

    about = (
        f"{placed} the scale of sub-{pool.group['subject']} "
        f"({len(pool.rows)} {pool.group['mode']} {pool.format}). The model observer has that scale."
    )
    comments = [f"# {line}" for text in (about, *notes) for line in textwrap.wrap(text, 98)]
    return "\n".join([lines[0], *comments, _text(yaml, config)]), notes


def _shown(scaled: Mapping[str, Any], condition: Condition) -> dict[str, Any]:
    """What an MLDS block showed in one condition, as a block's settings."""
    shown = {key: scaled[key] for key in _SHOWN if scaled.get(key)}
    written, settings = scaled.get("conditions"), condition.get("settings", {})
    if isinstance(written, list) and written:
        settings = next(each["set"] for each in written if each["name"] == settings["name"])
    # The follow-up has its own model observer, and its timing is written out.
    kept = {p: v for p, v in settings.items() if p.partition(".")[0] not in ("observer", "timing")}
    if kept and isinstance(written, list):
        shown["conditions"] = [{"name": condition.get("settings", {})["name"], "set": kept}]
    elif kept:
        shown["conditions"] = {path: [value] for path, value in kept.items()}
    return shown


def _keep_timing(timing: dict[str, Any], presentation: Mapping[str, Any]) -> str:
    """Change the preset's `timing` to the session's, if two intervals can have it. Say which."""
    if presentation["stimulus_ms"] is None:
        return (
            "The MLDS stimuli stayed until the answer, which two intervals cannot. Each lasts "
            f"{timing['stimulus_ms']} ms here, with ramps of {timing['ramp_ms']} ms. A shorter "
            "presentation can lower the factor between the methods. To change it, edit `timing`."
        )
    for name in (*OF_A_PRESENTATION, "keep_fixation"):
        timing.pop(name, None)
        if presentation.get(name) not in (None, Timing.model_fields[name].default):
            timing[name] = presentation[name]
    return "Each stimulus has the duration and the envelope that it had in the MLDS session."


def _loaded(yaml: YAML, config: Any, folder: Path) -> Block:
    """The block, as `check` would read it from a file in `folder`."""
    written = YAML(typ="safe", pure=True).load(_text(yaml, config))
    try:
        return Experiment.model_validate(written, strict=True, context={"folder": folder}).blocks[0]
    except ValidationError as error:
        mistake = Mistake.of(error)
        where = ".".join(str(part) for part in mistake.where[3:])
        raise InputError(
            f"nothing was written, because the 2-IFC block would not load: {where}: {mistake}"
        ) from None


def _text(yaml: YAML, config: Any) -> str:
    body = io.StringIO()
    yaml.dump(config, body)
    return body.getvalue()


def _choices(standard: float, suggested: Sequence[float], span: NDArray) -> list[float]:
    """On each side, ten tests out to twice the farthest one suggested, within the scale."""
    farthest = np.clip(
        standard + 2 * (np.array([min(suggested), max(suggested)]) - standard), *span
    )
    distances = np.outer(farthest - standard, np.geomspace(0.06, 1, 10)).ravel()
    distances = distances[distances != 0]
    digits = 1 - int(np.floor(np.log10(np.abs(distances).min())))
    return np.unique(np.round(standard + distances, digits).clip(*span)).tolist()
