"""A model observer's answers, and the time that they would take."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..analysis.errors import InputError
from .config import Experiment
from .design.covering import covering_trials
from .design.trial import Stream, Trial
from .observer import ModelObserver
from .showing.timeline import length_ms
from .tasks.block import Block

RESPONSE_TIME_LOG_SD = 0.3


def model_answer(experiment: Experiment, trial: Trial) -> tuple[str, float]:
    """The key, and the response time in seconds. Both are fixed by seed, trial and attempt."""
    observer = experiment.model_observer(trial.task, trial.setups[0][0])
    rng = trial.rng(Stream.OBSERVER)
    key = draw_key(trial.task, trial.task.probabilities(observer, trial.fields), rng)
    return key, observer.response_time_ms / 1000 * math.exp(rng.normal(0, RESPONSE_TIME_LOG_SD))


def draw_key(block: Block, probabilities: Sequence[float], rng: np.random.Generator) -> str:
    if math.isnan(sum(probabilities)):
        raise InputError(
            "the model observer's scale has no value at some level; choose another kind"
        )
    cuts = list(itertools.accumulate(probabilities))[:-1]
    return list(block.answer_keys.values())[bisect.bisect(cuts, rng.random())]


def seconds_per_trial(block: Block, observer: ModelObserver | None) -> float:
    """With the model observer's response time, or one second, and no time for rests."""
    response_time_ms = observer.response_time_ms if observer else 1000
    lengths_ms: dict[bool, list[float]] = {False: [], True: []}
    for trial in (trial for each in block.variants for trial in covering_trials(block, each)):
        feedback_ms = trial.timing.feedback_ms * block.gives_feedback(False)
        shown_ms = length_ms(trial.timeline(), response_time_ms)
        lengths_ms[trial.after_pause].append(trial.timing.gap_ms + shown_ms + feedback_ms)
    # An adaptor may last far longer on the first trial after each pause.
    usual, first = np.mean(lengths_ms[False]), np.mean(lengths_ms[True] or lengths_ms[False])
    run = (
        block.trials_per_condition() if block.condition_order == "blocked" else block.trial_count()
    )
    between_pauses = min(block.break_every or run, run)
    return float(usual + (first - usual) / between_pauses) / 1000
