"""Draw one stimulus on a known screen, and find each pixel's direction by plain trigonometry."""

import numpy as np
from pydantic import TypeAdapter

from psybooth.experiments.stimulus_settings.base import Draw
from psybooth.experiments.stimulus_settings.kinds import AnyStimulus
from psybooth.stimuli.geometry import Screen

SCREEN = Screen(1920, 1200, 480, 300, 600)
PIXEL_DEG = np.degrees(0.25 / 600)
_STIMULUS = TypeAdapter(AnyStimulus)


def stimulus(context=None, **settings):
    return _STIMULUS.validate_python(settings, context=context)


def layer(frames=1, hz=60, seed=0, is_adaptor=False, context=None, **settings):
    made = stimulus(context, **settings)
    draw = Draw(seed, 0, np.random.default_rng(seed), hz, frames, is_adaptor)
    return made.layer(SCREEN, tuple(made.position_deg), draw)


def degrees(box):
    """Right and up from the screen's centre. Good to 0.3% within 5° of it."""
    rows, columns = np.indices((box.height, box.width)) + 0.5
    x_mm, y_mm = (box.left + columns - 960) / 4, (600 - box.top - rows) / 4
    return np.degrees(np.arctan(x_mm / 600)), np.degrees(np.arctan(y_mm / 600))


def contrast(**settings):
    """A still picture's contrast on 50 cd/m², with each pixel's x and y."""
    drawn = layer(**settings)
    return drawn.at(0) / 50, *degrees(drawn.box)
