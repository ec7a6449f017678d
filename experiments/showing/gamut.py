"""Colours that a monitor cannot make: which hues are hardest, and how far one can go."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...stimuli.colour import GUNS, Gamut
from ...stimuli.frames import Scene, limits
from ...stimuli.geometry import Box
from ..design.random_settings import as_text
from ..design.trial import Trial
from ..stimulus_settings.base import Stimulus
from ..stimulus_settings.colouring import hardest_angles, values_between


def beyond_the_gamut(
    what: str, stimuli: Sequence[Stimulus], scene: Scene, box: Box, gamut: Gamut
) -> str:
    """Why the stimuli in a box are refused, and what would fit."""
    empty, low, high = limits(scene, box)
    rooms = [
        min(gamut.room(empty[..., gun], (end - empty)[..., gun]) for end in (low, high))
        for gun in range(empty.shape[-1])
    ]
    room, parts = min(rooms), [part for each in stimuli for part in each.parts]
    colours = {as_text(each.model_dump()["colour"]) for each in parts if each.colour}
    named = f", in the colour {colours.pop()}," if len(colours) == 1 else ""
    mend = "choose a paler colour, or another luminance"
    if len(stimuli) > 1 and room > 0:
        mend = f"together they can have at most {_rounded_down(100 * room)}% of these contrasts"
    elif room > 0 and (contrast := max(each.total_contrast for each in parts)):
        mend = (
            f"the highest contrast possible in this direction is {_rounded_down(room * contrast)}"
        )
    return f"{what}{named} is outside the gamut of the {GUNS[rooms.index(room)]} gun; {mend}"


def _rounded_down(value: float) -> str:
    unit = 10 ** (math.floor(math.log10(value)) - 2)
    return f"{math.floor(value / unit) * unit:.3g}"


def at_hardest_hues(trials: Sequence[Trial], gamut: Gamut) -> Iterator[Trial]:
    """A dial, a draw or a level can turn a colour, and the gamut is nearest between its ends."""
    block, seen = trials[0].task, set()
    factors = block.vary if isinstance(block.vary, dict) else dict.fromkeys(block.varied_paths, 1)
    levels = sorted({level for each in trials if (level := each.fields.get("level")) is not None})
    if getattr(getattr(block, "adaptive", None), "method", None) == "staircase":
        levels = values_between(levels)
    turned = {path: tuple(level * factor for level in levels) for path, factor in factors.items()}
    dials = {dial.path: values_between([dial.low, dial.high]) for dial in block.dials}
    for trial in trials:
        setup = trial.variant.setup
        free = {
            path: values_between(random.extremes)
            for path, random in setup.undecided.items()
            if "colour." in path and not random.one_of
        }
        free = turned | free | dials
        owners = {path.rpartition("colour.")[0] for path in free if "colour." in path}
        for owner, shown in itertools.product(sorted(owners), itertools.chain(*trial.setups)):
            for angles in hardest_angles(owner, free, shown.value, shown.stimulus, gamut):
                fields = dict(trial.fields)
                for path in [path for path in angles if path in turned and path not in dials]:
                    fields["level"] = angles.pop(path) / factors[path]
                pinned = {**trial.pinned, **angles}
                if (key := repr((fields | {"trial_id": 0}, pinned))) not in seen:
                    seen.add(key)
                    yield replace(trial, fields=fields, pinned=pinned)
