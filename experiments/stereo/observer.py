"""The model observer as one condition's cues to slant make it."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ..design.conditions import Variant
from ..design.paths import Setup
from ..observer import ModelObserver
from ..stimulus_settings.plane import Plane
from ..tasks.block import Block


def combining_cues(observer: ModelObserver, block: Block, variant: Variant) -> ModelObserver:
    """Its sensory effect is the slant that it sees, which is a straight line in the level."""
    cues = observer.slant_cues
    if cues is None or not isinstance(variant.test, Plane):
        return observer

    def seen(setup: Setup, level: float) -> tuple[float, float]:
        return cues.seen({**dict(setup.stimulus), **block.set_by(level)})

    (start, sd), (other, other_sd) = seen(variant.setup, 0), seen(variant.standard_setup, 0)
    changes = {
        "scale": partial(np.polyval, [seen(variant.setup, 1)[0] - start, start]),
        "sensory_sd": math.hypot(sd, other_sd) / math.sqrt(2),
        "sensory_sd_at_top": None,
        "standard_shift": observer.standard_shift + other - start,
    }
    return observer.model_copy(update=changes)
