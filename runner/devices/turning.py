"""How far keys and the mouse turn a dial."""

from __future__ import annotations

import math

from ...experiments.design.dial import Dial

HELD_S = 0.3
"""A key that is down for longer than this repeats."""
FIRST_STEPS_PER_S = 10.0
DOUBLING_S = 0.4
ACROSS_S = 2.0
"""At its fastest, a held key crosses the whole range in this time."""
MOUSE_TRAVEL = 0.45
"""The share of the screen's width that crosses the whole range. The pointer starts at the centre,
so it can reach either end from any start."""


def repeats(dial: Dial, held_s: float) -> int:
    """The steps that a key has given by being held so long, besides that of going down."""
    seconds, growth = max(held_s - HELD_S, 0), math.log(2) / DOUBLING_S
    fastest = max(dial.steps / ACROSS_S, FIRST_STEPS_PER_S)
    rising_s = min(seconds, math.log(fastest / FIRST_STEPS_PER_S) / growth)
    rising = FIRST_STEPS_PER_S * math.expm1(growth * rising_s) / growth
    return math.floor(rising + fastest * (seconds - rising_s))


def mouse_steps(dial: Dial, shift: float) -> int:
    """`shift` is the pointer's way to the right of the centre, as a share of the screen's width."""
    return round(shift / MOUSE_TRAVEL * dial.steps)
