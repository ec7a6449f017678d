"""A condition as the sidecar defines it: all that the observer saw."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python

from ...analysis.logs.format import Condition
from ...analysis.report.methods_text.colour import colour_conventions
from ...analysis.report.methods_text.facts import sentences
from ...analysis.report.methods_text.stimuli import stimulus_in_words
from ...analysis.words import with_unit
from ..config.settings import with_path
from ..stimulus_settings.figure import Figure
from ..tasks.block import Block
from .conditions import Variant, each_condition
from .measured import Measured
from .paths import STIMULUS, Setup


def definition(block: Block, variant: Variant) -> Condition:
    setup = variant.setup
    standard = _seen(block, variant.standard_setup)
    if variant.standard_setup.timing != setup.timing:
        standard["timing"] = variant.standard_setup.timing.model_dump(mode="json")
    presentation = block.presentation(variant)
    for setting, value in _unfixed(block, setup, "timing").items():
        presentation[setting] = value
    stimulus = stimulus_in_words(
        setup.stimulus.model_dump(mode="json"), _unfixed(block, setup, STIMULUS)
    )
    colours = colour_conventions(block.model_dump(mode="json", by_alias=True))
    return Condition(
        format=block.format,
        stimulus=_seen(block, setup),
        standard_stimulus=standard if block.standard_changes() else None,
        presentation=presentation,
        axis=block.axis(variant),
        block=block.title,
        settings=_settings(block, variant),
        parts=block.part_names(),
        curve=block.named_curve(),
        titles=_titles(block),
        level_paths=block.varied_paths,
        description=sentences([f"The stimuli were {stimulus}", *colours]),
    )


def _titles(block: Block) -> dict[str, str]:
    """Words and a unit for each numeric setting of the conditions."""
    found = {}
    for path in block.condition_paths:
        with suppress(ValueError):
            axis = block.variants[0].setup.axis_of(path)
            found[path] = with_unit(axis["name"], axis["unit"])
    return found


def _settings(block: Block, variant: Variant) -> dict[str, Any]:
    """What tells a condition from the block's others, as it was written."""
    setup, index = variant.setup, block.variants.index(variant)
    name, written, _ = list(each_condition(block.conditions))[index]
    written = {setup.checked_path(path): value for path, value in written.items()}
    settings = {path: written.get(path, setup.value(path)) for path in block.condition_paths}
    settings |= {p: use.words for p, value in settings.items() if (use := Measured.at(value, ()))}
    if isinstance(block.conditions, dict):
        return to_jsonable_python(settings)
    # In a list, the model observer's settings are no part of the design, and the name says enough.
    shown = {path: value for path, value in settings.items() if setup.split(path)[0] != "observer"}
    return to_jsonable_python(shown | ({} if block.named_curve() or not name else {"name": name}))


def _unfixed(block: Block, setup: Setup, owner: str) -> dict[str, Any]:
    """An owner's settings that have no one value: how each is drawn, or `None` if it is varied."""
    paths = {path: random.written() for path, random in setup.random.items()}
    paths |= dict.fromkeys([*block.varied_paths, *block.alternative_paths, *block.listed_paths])
    paths |= dict.fromkeys(dial.path for dial in block.dials)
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
            # A colour makes a figure light, unless its polarity was written.
            outer, is_colour, _ = setting.partition("colour")
            figure = getattr(stimulus, "element", None) if outer == "element." else stimulus
            if (
                is_colour
                and isinstance(figure, Figure)
                and "polarity" not in figure.model_fields_set
            ):
                settings = with_path(settings, f"{outer}polarity", "light")
        if own.get("blank_ms") and own["duration_ms"] == 0 and not own.get("first_duration_ms"):
            own["blank_ms"] = 0.0
        if companion:
            # A list, since their order is that of the trial.
            entry = {"name": owner, "stimulus": settings, **own}
            found.setdefault(companion.section, []).append(entry)
        else:
            found = settings
    if block.varied_paths != [setup.stimulus.default_vary]:
        found["vary"] = block.vary if isinstance(block.vary, dict) else block.varied_paths
    return found
