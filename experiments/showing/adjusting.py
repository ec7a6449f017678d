"""The scene of a phase in which the observer turns a dial, at any of its values."""

from __future__ import annotations

from dataclasses import replace

from ...stimuli.frames import Scene
from ...stimuli.layers import Layer, mixture
from ..config.settings import is_within
from ..design.paths import STIMULUS, Changes
from ..design.trial import Trial
from ..scene import Composer
from ..stimulus_settings.colouring import with_backdrop


class Adjusting:
    """Where light is linear in the setting, the dial mixes the pictures of its two ends.

    Otherwise the stimulus is drawn again for each value. Of a film, only the frame that is due is
    drawn. Scenes differ in their pictures alone.
    """

    def __init__(self, composer: Composer, trial: Trial, index: int, scene: Scene) -> None:
        """`scene` is that of the phase at `index` in the trial's timeline."""
        phase = trial.timeline()[index]
        dial = trial.task.questions[phase.question or 0].dial
        assert dial is not None
        owner, setting = trial.variant.setup.split(dial.path)
        self._composer, self._trial, self._index, self._dial = composer, trial, index, dial
        self._owner, self._is_linear = (
            owner,
            trial.variant.setup.stimuli[owner].is_linear_in(setting),
        )
        moves_target = owner == STIMULUS and is_within(setting, "position_deg")
        self._own = [
            place
            for place, each in enumerate(phase.shown)
            if (each.companion or STIMULUS) == owner or (moves_target and each.target is not None)
        ]
        # A backdrop may change too, so it becomes part of the picture.
        boxes = [each.box for each in composer.backdrops([phase.shown[i] for i in self._own])]
        self._scene = replace(scene, beneath=[p for p in scene.beneath if p.box not in boxes])
        self._value: float | None = None
        self._next_frame = 0
        self._ends = self._mixed()

    def keep(self, settings: Changes) -> None:
        """Go on from what the trial's earlier questions have set in the same stimulus."""
        if any(self._trial.variant.setup.split(path)[0] == self._owner for path in settings):
            self._trial, self._value = replace(self._trial, dialled=settings), None
            self._ends = self._mixed()

    def at(self, value: float, frame: int) -> Scene:
        """The very scene that it gave last, if nothing has changed."""
        pictures = list(self._scene.pictures)
        if value == self._value and not any(pictures[i].is_of_a_film for i in self._own):
            return self._scene
        share = (value - self._dial.low) / (self._dial.high - self._dial.low)
        layers = [replace(each, state=share) for each in self._ends] or self._drawn(value, frame)
        for place, layer in zip(self._own, layers, strict=True):
            pictures[place] = layer.continuing(pictures[place], frame)
        self._value, self._scene = value, replace(self._scene, pictures=pictures)
        self._next_frame = frame + 1
        return self._scene

    def _mixed(self) -> list[Layer]:
        if not self._is_linear:
            return []
        low, high = (self._drawn(end, None) for end in (self._dial.low, self._dial.high))
        return list(map(mixture, low, high))

    def _drawn(self, value: float, frame: int | None) -> list[Layer]:
        dialled = {**self._trial.dialled, self._dial.path: value}
        trial, composer = replace(self._trial, dialled=dialled), self._composer
        phase, pictures = trial.timeline()[self._index], list(self._scene.pictures)
        for place in self._own:
            before = pictures[place] if frame == self._next_frame else None
            layer = composer.layer(trial, phase, phase.shown[place], frame, before)
            for backdrop in composer.backdrops([phase.shown[place]]):
                layer = with_backdrop(
                    layer, phase.shown[place].stimulus, backdrop, composer.monitor.gamut
                )
            pictures[place] = layer
        composer.light.check(replace(self._scene, pictures=pictures), phase.shown, self._own)
        return [pictures[place] for place in self._own]


class AdjustingBothEyes:
    """The same on a stereo monitor."""

    def __init__(self, composer: Composer, trial: Trial, index: int, scene: Scene) -> None:
        eyes = zip(composer.of_each_eye, scene.eyes, strict=True)
        self._each = [Adjusting(own, trial, index, seen) for own, seen in eyes]
        self._composer, self._scene = composer, scene
        self._photodiode, self._last = [scene.above[-1]] * bool(composer.monitor.photodiode), []

    def keep(self, settings: Changes) -> None:
        for each in self._each:
            each.keep(settings)

    def at(self, value: float, frame: int) -> Scene:
        now = [each.at(value, frame) for each in self._each]
        if list(map(id, now)) != list(map(id, self._last)):
            lit = ([replace(each, above=[*each.above, *self._photodiode])] for each in now)
            self._last, (self._scene,) = now, self._composer.joined(lit)
        return self._scene
