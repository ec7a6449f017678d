"""A model observer's answers, and the time that they would take."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..analysis.errors import InputError
from .config import Experiment
from .design.covering import covering_trials
from .design.dial import Dial
from .design.questions import NO_KEY, Given, Question
from .design.random_settings import as_text
from .design.trial import Stream, Trial
from .observer import ModelObserver
from .observer.answers import rating, response_time_s, setting
from .showing.timeline import length_ms
from .tasks.block import Block, Row


def trial_observer(experiment: Experiment, trial: Trial) -> ModelObserver:
    """The model observer as the trial's condition, level and random draws leave it."""
    return experiment.model_observer(trial.task, trial.setups[0][0], trial.variant)


def observer_varies(block: Block) -> bool:
    """Whether `trial_observer` can differ between two trials of one condition."""
    for variant in block.variants:
        setups = [variant.setup, *(t.setups[0][0] for t in covering_trials(block, variant))]
        pedestals = {each.stimulus.base_level for each in setups if block.varies_own_axis}
        if len(pedestals) > 1 or any(each.observer != variant.setup.observer for each in setups):
            return True
    return False


def model_answer(experiment: Experiment, trial: Trial) -> tuple[Given, float]:
    """To the question that is being asked, with its time in seconds. Both are fixed by seed, trial
    and attempt."""
    observer, rng = trial_observer(experiment, trial), trial.rng(Stream.OBSERVER)
    chances = trial.task.probabilities(observer, trial.fields)
    given, seconds = _first_answer(observer, trial, chances, rng)
    if not trial.asking:
        return given, seconds
    rng = trial.rng(Stream.OBSERVER, trial.asking)
    return _further_answer(observer, trial, trial.question, given, chances, rng)


def timed_answers(
    observer: ModelObserver, trial: Trial, chances: Sequence[float], rng: np.random.Generator
) -> list[tuple[Given, float | None]]:
    """To all of a trial's questions. There are none if the first comes too late."""
    given, seconds = _first_answer(observer, trial, chances, rng)
    first = in_time(trial, given, seconds)
    further = trial.task.questions[1:] if first else ()
    return [*first, *(_further_answer(observer, trial, q, given, chances, rng) for q in further)]


def in_time(trial: Trial, given: Given, seconds: float) -> list[tuple[Given, float | None]]:
    """What the deadline leaves of the first answer: itself, one given by waiting, or none."""
    if given != NO_KEY and seconds <= (trial.timing.deadline_ms or math.inf) / 1000:
        return [(given, seconds)]
    return [(NO_KEY, None)] if NO_KEY in trial.question.ending_keys else []


def _first_answer(
    observer: ModelObserver, trial: Trial, chances: Sequence[float], rng: np.random.Generator
) -> tuple[Given, float]:
    given = own_answer(trial.task, observer, trial.fields, chances, rng)
    return given, response_time_s(observer, rng, trial.fields.get("level") or 0, chances)


def _further_answer(
    observer: ModelObserver,
    trial: Trial,
    question: Question,
    given: Given,
    chances: Sequence[float],
    rng: np.random.Generator,
) -> tuple[Given, float]:
    """`given` and `chances` are those of the first question."""
    right: Any = question.correct and trial.setups[0][0].value(question.correct)
    if isinstance(question.input, Dial):
        further = _turned(question.input, observer, (right or 0) + observer.pse, rng)
    elif question.correct:
        keys = dict(question.input.keys)
        key = keys.pop(as_text(right))
        further = key if rng.random() < observer.further_accuracy else _any(keys.values(), rng)
    elif question.input.is_scale and chances:
        chance = chances[trial.task.questions[0].ending_keys.index(str(given))]
        further = str(rating(observer, chance, len(chances), len(question.ending_keys), rng))
    else:
        further = _any(question.ending_keys, rng)
    return further, response_time_s(observer, rng)


def own_answer(
    block: Block,
    observer: ModelObserver,
    fields: Row,
    chances: Sequence[float],
    rng: np.random.Generator,
) -> Given:
    """To the task's own question. `chances` are the block's `probabilities`."""
    if dial := block.questions[0].dial:
        return _turned(dial, observer, block.mean_setting(observer, fields), rng)
    return draw_key(block, chances, rng)


def _turned(dial: Dial, observer: ModelObserver, mean: float, rng: np.random.Generator) -> float:
    aim = setting(observer, mean, dial.scale == "log10", rng)
    return dial.value(int(rng.integers(dial.positions)) if aim is None else dial.position(aim))


def _any(keys: Collection[str], rng: np.random.Generator) -> str:
    return list(keys)[rng.integers(len(keys))]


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
    run = block.trial_count() / len(block.together)
    between_pauses = min(block.break_every or run, run)
    return float(usual + (first - usual) / between_pauses) / 1000
