"""A condition as the sidecar defines it: all that the observer saw."""

from __future__ import annotations

from typing import Any

from ..analysis.logs.format import Condition
from .conditions import Variant
from .paths import STIMULUS, Setup
from .settings import with_path
from .tasks.block import Block


def definition(block: Block, variant: Variant) -> Condition:
    setup = variant.setup
    standard = _seen(block, variant.standard_setup)
    if variant.standard_setup.timing != setup.timing:
        standard["timing"] = variant.standard_setup.timing.model_dump(mode="json")
    presentation = block.presentation(variant)
    for setting, value in _unfixed(block, setup, "timing").items():
        presentation[setting] = value
    stimuli = f"Stimuli were {setup.stimulus.describe(_unfixed(block, setup, STIMULUS))}."
    sentences = [stimuli, block.describe(), setup.timing.describe()]
    observed = (path for path in block.condition_paths if setup.split(path)[0] != "observer")
    return Condition(
        format=block.format,
        stimulus=_seen(block, setup),
        standard_stimulus=standard if block.standard_changes() else None,
        presentation=presentation,
        axis=block.axis(variant),
        block=block.title,
        settings={path: setup.value(path) for path in observed},
        parts=block.part_names(),
        curve=block.named_curve(),
        description=" ".join(sentences),
    )


def _unfixed(block: Block, setup: Setup, owner: str) -> dict[str, Any]:
    """An owner's settings that have no one value: how each is drawn, or `None` if it is varied."""
    paths = {path: random.written() for path, random in setup.random.items()}
    paths |= dict.fromkeys([*block.varied_paths, *block.alternative_paths])
    split = ((*setup.split(path), value) for path, value in paths.items())
    return {setting: value for whose, setting, value in split if whose == owner}


def _seen(block: Block, setup: Setup) -> dict[str, Any]:
    """The stimulus with its companions. Tasks are compared where all of this agrees."""
    found = {}
    for owner, stimulus in setup.stimuli.items():
        settings, companion = stimulus.definition(), setup.companions.get(owner)
        own = companion.model_dump(mode="json", exclude={"stimulus"}) if companion else {}
        for setting, value in _unfixed(block, setup, owner).items():
            if setting in own:
                own[setting] = value
            else:
                inside = "parameters." if setting in settings.get("parameters", ()) else ""
                settings = with_path(settings, inside + setting, value)
        if companion:
            # A list, since their order is that of the trial.
            entry = {"name": owner, "stimulus": settings, **own}
            found.setdefault(companion.section, []).append(entry)
        else:
            found = settings
    if block.varied_paths != [setup.stimulus.default_vary]:
        found["vary"] = block.varied_paths
    return found
