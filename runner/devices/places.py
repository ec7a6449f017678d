"""Clicks on places, as answers."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass

from ...experiments.design.trial import Trial
from ...stimuli.geometry import Screen
from .display import Press, Responder


@dataclass(frozen=True)
class Places:
    """A `Responder` that turns a left click within one of a trial's places into its key."""

    responder: Responder
    screen: Screen

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        if trial is None or not trial.places:
            return self.responder.press(keys, since, now, trial)
        while press := self.responder.press([*keys, "mouse_left"], since, now, trial):
            if press.position_px is None:
                return press
            clicked = self.screen.position_deg(*press.position_px)
            for key, (centre, radius_deg) in trial.places.items():
                if math.dist(clicked, centre) < radius_deg:
                    return Press(key, press.time)
        return None

    def turn(self, position: int, since: float, now: float, trial: Trial) -> int:
        return self.responder.turn(position, since, now, trial)
