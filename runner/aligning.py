"""A sitting's start on a stereo monitor: the distance between the eyes, and the nonius lines."""

from __future__ import annotations

from collections.abc import Sequence as Many

from ..analysis.errors import InputError
from ..analysis.logs.catalogue import Place
from ..analysis.logs.format import Mode
from ..experiments.config import Experiment
from ..experiments.design.sequence import Sequence
from ..experiments.design.trial import Notice
from ..experiments.stereo.booth import needs_ipd, needs_stereo
from .opening import Opened
from .presenter import Presenter
from .storage.trial_log import TrialLog


def check_eyes(experiment: Experiment, eye: str | None) -> None:
    if eye in ("left", "right") and needs_stereo(experiment):
        raise InputError(
            f"--eye {eye} says that the other eye is covered, but this experiment gives each eye "
            "its own picture; leave --eye out"
        )


def measured_ipd_mm(
    experiment: Experiment, mode: Mode, given: float | None, log: TrialLog, others: Many[Place]
) -> float | None:
    """As it was given now, or else in this session or the subject's latest that has it."""
    records = [place.record for place in others if place.counts and place.record]
    earlier = sorted((s for each in records for s in each["sittings"]), key=lambda s: s["started"])
    known = (each.get("stereo", {}).get("ipd_mm") for each in reversed([*earlier, *log.sittings]))
    found = given or next(filter(None, known), None)
    if found is None and mode == "recorded" and needs_ipd(experiment):
        raise InputError(
            "a slant in stereo depends on the distance between the observer's eyes; measure it "
            "between the pupils, and add it as in --ipd-mm 63"
        )
    return found


def align(opened: Opened, sequence: Sequence, log: TrialLog) -> None:
    """The offset is on disk before the first trial."""
    eyes, presenter, experiment = opened.eyes, opened.presenter, sequence.experiment
    if not eyes or not eyes.stereoscope.most_offset_px or sequence.finished:
        return
    assert isinstance(presenter, Presenter)
    background = sequence.next_trial().variant.test.background
    presenter.align(Notice(experiment.texts.align, background, out_of_the_way=True))
    log.note_sitting(stereo=eyes.for_log(aligned=True))
