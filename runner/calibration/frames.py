"""A booth's timing under an experiment's real load."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ...experiments.config import Experiment
from ...experiments.design.sequence import Sequence
from ...experiments.design.trial import Trial
from ...experiments.monitor import Monitor
from ...experiments.scene import Composer
from ..devices.booth import Booth
from ..devices.display import Press, Responder, Speaker
from ..presenter import Presentation, Presenter, StopSitting, earlier_objects_frozen


@dataclass(frozen=True)
class _AnswersAtOnce:
    keyboard: Responder

    def press(
        self, keys: Collection[str], since: float, now: float, trial: Trial | None = None
    ) -> Press | None:
        if trial is None:
            return self.keyboard.press(keys, since, now)
        return self.keyboard.press((), since, now) or Press(next(iter(keys)), since)

    def turn(self, position: int, since: float, now: float, trial: Trial) -> int:
        return position


@earlier_objects_frozen()
def rehearse(
    booth: Booth,
    monitor: Monitor,
    experiment: Experiment,
    trials: int,
    speaker: Speaker | None = None,
) -> list[Presentation]:
    """Show an experiment's first trials just as `run` would, and record nothing."""
    presenter = Presenter(
        booth.display,
        _AnswersAtOnce(booth.keyboard),
        experiment,
        Composer.of(experiment, monitor),
        synchronised=True,
        check_interrupt=lambda: None,
        speaker=speaker,
    )
    sequence, shown = Sequence(experiment, seed=0), []
    while len(shown) < trials and not sequence.finished:
        trial = sequence.next_trial()
        shown.append(presenter.trial(trial))
        if shown[-1].interrupted:
            raise StopSitting("stopped with Escape")
        sequence.update(sequence.row(trial, *shown[-1].given))
    return shown
