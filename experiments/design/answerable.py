"""Refuse questions that the observer could not answer, or whose answers could not be logged."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..config.mistakes import Mistake, Where
from ..config.settings import is_within
from ..showing.companions import With
from ..tasks.block import Block
from .conditions import Variant
from .dial import Dial
from .paths import STIMULUS
from .questions import NO_KEY, Question
from .random_settings import as_text
from .trial import Trial

TRIED_SETTINGS = 64
"""Of a dial's values, so many are checked as settings. A value between them that is not valid is
as rare as a whole number that is not, and the first few steps show those."""


def check_questions(block: Block) -> None:
    taken = {*block.condition_paths, *block.varied_paths, *block.alternative_paths}
    taken |= set(block.listed_paths)
    taken |= {path for variant in block.variants for path in variant.setup.random}
    logged = {*taken, *block.own_columns()}
    for number, question in enumerate(block.questions):
        if dial := question.dial:
            own = {dial.path} if not number and not getattr(block, "levels", None) else set()
            for variant in block.variants:
                _check_dial(block, variant, dial, number, taken - own)
            taken.add(dial.path)
        if any(question.correct == each.path for each in block.dials):
            mend = "the observer adjusts this, so it holds no right answer; name what it must match"
            raise Mistake(mend, *_place(number), "correct")
        for name in question.columns(block.setup) if number else ():
            if name in logged or block.has_column(name):
                mend = f"the log has a column {name} already; choose another name"
                raise Mistake(mend, *_place(number), "name")
            logged.add(name)


def check_answerable(trial: Trial) -> None:
    own, timing = trial.question, trial.timing
    if NO_KEY in own.ending_keys and not timing.deadline_ms:
        raise Mistake(f"an answer with the key `{NO_KEY}` needs `timing.deadline_ms`", "keys")
    if own.dial and timing.answer_ends_stimulus:
        mend = "cannot apply, because an adjustment is not speeded; remove it"
        raise Mistake(mend, "timing", "answer_ends_stimulus")
    for number, question in enumerate(trial.task.questions):
        if question.dial:
            _check_visible(trial, question.dial, number)
        if question.correct:
            _check_right_answer(trial, question, question.correct, (*_place(number), "correct"))


def check_shared_questions(blocks: Sequence[Block]) -> None:
    """Blocks that share a log share its columns."""
    kinds: dict[tuple[str, str], type] = {}
    for index, block in enumerate(blocks):
        for number, question in enumerate(block.questions[1:], 1):
            kind = question.columns(block.setup)[question.name].kind
            if kinds.setdefault((block.label, question.name), kind) is not kind:
                mend = "an earlier block has another kind of question with this name; rename it"
                raise Mistake(mend, index, *_place(number), "name")


def _place(number: int) -> Where:
    return ("then", number - 1) if number else ()


def _check_dial(block: Block, variant: Variant, dial: Dial, number: int, taken: set[str]) -> None:
    setup, where = variant.setup, (*_place(number), "adjust")
    owner, setting = setup.split(dial.path)
    stimulus, companion = setup.stimuli.get(owner), setup.companions.get(owner)
    if stimulus is None or (companion and setting in type(companion).model_fields):
        raise Mistake("only a setting of a stimulus can be adjusted", *where, "path")
    if setting == stimulus.background_setting:
        raise Mistake("the background cannot be adjusted; only conditions set it", *where, "path")
    for name, each in setup.companions.items() if is_within(dial.path, "position_deg") else ():
        if each.follow_target and getattr(each, "during", "target") != "target":
            mend = f"{name} can follow a target that is moved only if it has `during: target`"
            raise Mistake(mend, *where, "path")
    if any(is_within(dial.path, path) for path in taken):
        mend = "the level, a condition, a random draw or another question sets this already"
        raise Mistake(f"{mend}; adjust a companion that has `during: answer`", *where, "path")
    for value in dict.fromkeys([*map(dial.value, range(3)), *dial.spread(TRIED_SETTINGS)]):
        try:
            setup.changed({dial.path: value})
        except Mistake as mistake:
            raise Mistake(f"at {value:g}: {mistake}", *where, "range") from None


def _check_visible(trial: Trial, dial: Dial, number: int) -> None:
    setup = trial.setups[0][0]
    owner, _ = setup.split(dial.path)
    phase = next(p for p in trial.timeline() if p.question == number and p.duration_ms is None)
    there = (shown for shown in phase.shown if not (shown.span or shown.lasts))
    if any((shown.companion or STIMULUS) == owner for shown in there):
        return
    mend = "adjust a companion under `with` that has `during: answer`"
    if not number and (owner == STIMULUS or isinstance(setup.companions[owner], With)):
        mend = f"remove `timing.stimulus_ms`, or {mend}"
    where = (*_place(number), "adjust", "path")
    raise Mistake(f"this is not on the screen during the answer; {mend}", *where)


def _check_right_answer(trial: Trial, question: Question, path: str, where: Where) -> None:
    first, *others = (setup.value(path) for setup in itertools.chain(*trial.setups))
    setup = trial.variant.setup
    apart = path in setup.random and setup.random[path].per != "trial"
    owner = setup.companions.get(setup.split(path)[0])
    several = (owner and owner.every_ms) or (others and setup.scope(path) != "trial")
    if any(other != first for other in others) or (
        apart and (several or path not in setup.undecided)
    ):
        raise Mistake("a trial has several values of this; draw it `per: trial`", *where)
    if question.dial and type(first) not in (int, float):
        raise Mistake(f"{path} is not a number, so no setting can match it", *where)
    if not question.dial and as_text(first) not in question.input.keys:
        answers = ", ".join(question.input.keys)
        raise Mistake(f"{path} can be {as_text(first)}, but the answers are {answers}", *where)
