"""An observer's 2-IFC experiment, with comparisons read from their difference scale."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ruamel.yaml import YAML, CommentedSeq

from ...analysis.errors import InputError
from ...analysis.jobs import Pool
from ...analysis.mlds.comparisons import suggest_comparisons
from ...analysis.mlds.method import MLDS
from ..config import presets
from ..tasks.two_presentation import MUST_BE_EVEN
from .fitted_observer import observer_like

PAPER_STANDARDS = (26, 37, 53, 64)


def follow_up_config(
    pool: Pool,
    stimulus: Mapping[str, Any],
    standards: Sequence[float] | None,
    trials: int | None = None,
) -> tuple[str, list[str]]:
    """The YAML text, and a note for each comparison that is a fallback.

    With a number of `trials`, the joint model places them, starting from the scale.
    """
    plane = stimulus["kind"] == "plane"
    if stimulus["kind"] == "images":
        raise InputError(
            "pictures exist only at their own levels, so choose the comparisons by hand"
        )
    if not standards and not plane:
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
    block["stimulus"] = {key: value for key, value in stimulus.items() if key != "sha256"}
    block["standards"] = CommentedSeq(
        {"standard": each.standard, "levels": each.levels} for each in suggested
    )
    block["break_every"] = 2 * sum(len(each.levels) for each in suggested)
    if not plane:
        del block["instructions"], block["mark_intervals"]
    fitted = observer_like(pool, scale.levels.tolist())
    points = fitted.model_dump()["scale"]["points"]
    config["observer"] = {
        "scale": {"kind": "table", "points": {x: round(y, 3) for x, y in points.items()}}
    }

    placed = "Comparisons at d′ = ±0.5, 1, 2 and 3 on"
    if trials:
        if trials % 2:
            raise InputError(f"--trials {MUST_BE_EVEN}; use {trials + 1}")
        placed, span = "The joint model places the trials, starting from", scale.levels[[0, -1]]
        for each in block["standards"]:
            each["levels"] = _choices(each["standard"], each["levels"], span)
        start = dict(config["observer"]["scale"]["points"])
        block["adaptive"] = {"method": "joint", "trials": trials, "scale": start}
        block["break_every"] = 80
        del block["repeats"]

    about = (
        f"{placed} the scale of sub-{pool.group['subject']} "
        f"({len(pool.rows)} {pool.group['mode']} {pool.format}). The model observer has that scale."
    )
    comments = [f"# {line}" for text in (about, *notes) for line in textwrap.wrap(text, 98)]
    body = io.StringIO()
    yaml.dump(config, body)
    return "\n".join([lines[0], *comments, body.getvalue()]), notes


def _choices(standard: float, suggested: Sequence[float], span: NDArray) -> list[float]:
    """On each side, ten tests out to twice the farthest one suggested, within the scale."""
    farthest = np.clip(
        standard + 2 * (np.array([min(suggested), max(suggested)]) - standard), *span
    )
    distances = np.outer(farthest - standard, np.geomspace(0.06, 1, 10)).ravel()
    distances = distances[distances != 0]
    digits = 1 - int(np.floor(np.log10(np.abs(distances).min())))
    return np.unique(np.round(standard + distances, digits).clip(*span)).tolist()
