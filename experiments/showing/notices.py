"""What the observer reads between trials."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ...analysis.logs.format import TOO_EARLY, TOO_SLOW
from ..config import Experiment
from ..design.sequence import Sequence
from ..design.trial import Notice, Row, Trial
from ..tasks.block import Block
from .aids import MASKING_MS, filled, key_words


def notices_before(sequence: Sequence, previous: Trial | None, trial: Trial) -> Iterator[Notice]:
    """`previous` is the last trial of this sitting, if there was one."""
    experiment, block, now = sequence.experiment, trial.task, trial.fields
    before = previous.fields if previous else {}
    if before.get("block") == now["block"]:
        return
    texts, background = experiment.texts, trial.variant.test.background
    new_block = before.get("config_block") != now["config_block"]

    if previous is None:
        if experiment.instructions:
            yield waiting(experiment, experiment.instructions, trial)
    elif not before["practice"]:
        percent = 100 * sequence.settled // sequence.trial_count
        progress = {"block": before["block"], "blocks": sequence.run_count, "percent": percent}
        again = "" if new_block else f"\n\n{_keys_again(block)}"
        yield waiting(experiment, filled(texts.pause, progress) + again, previous)
    if new_block:
        yield waiting(experiment, block.instructions or block.default_instructions(), trial)
        for example, answer in worked_examples(trial):
            text = texts.example_first if answer == "first" else texts.example_second
            notice = waiting(experiment, text, trial, gap="\n")
            yield replace(notice, example=example, key=block.answer_keys[answer])
    if now["practice"] and new_block:
        yield waiting(experiment, texts.practice, trial)
    elif before.get("practice") and not now["practice"]:
        yield waiting(experiment, texts.practice_over, trial)
    new_part = any(before.get(key) != now.get(key) for key in ("criterion_block", "practice"))
    if (new_block or new_part) and (text := block.part_instructions()[sequence.part]):
        yield waiting(experiment, text, trial)
    new_background = previous is None or previous.variant.test.background != background
    if block.adaptation_s and (new_block or new_background):
        yield Notice(
            texts.adaptation,
            background,
            duration_ms=block.adaptation_s * 1000,
            fixation=trial.timing.keep_fixation,
            out_of_the_way=True,
            within=trial,
        )


def worked_examples(trial: Trial) -> Iterator[tuple[Trial, str]]:
    for number, (fields, answer) in enumerate(trial.task.worked_examples(), 1):
        yield replace(trial, fields={**fields, "trial_id": 0, "attempt": number}), answer


def feedback(experiment: Experiment, trial: Trial, row: Row) -> Notice | None:
    texts, lines, tone = experiment.texts, [], None
    if row["excluded_reason"] == TOO_SLOW:
        lines.append(texts.too_slow)
    elif row["excluded_reason"] == TOO_EARLY:
        lines.append(texts.too_early)
    elif row["correct"] is not None and trial.task.gives_feedback(bool(row["practice"])):
        tone = trial.task.tones and trial.task.tones.verdict(row["correct"])
        if not tone:
            lines.append(texts.correct if row["correct"] else texts.wrong)
    if row.get("score") is not None:
        lines.append(filled(texts.score, {"score": f"{row['score']:g}"}))
    if not lines and not tone:
        return None
    background, timing = trial.variant.test.background, trial.timing
    # Words take the place of the cross, so that the eyes stay. They must not mask the next trial.
    return Notice(
        "\n".join(lines),
        background,
        duration_ms=trial.timing.feedback_ms,
        fixation=trial.timing.keep_fixation and not lines,
        tone=tone,
        within=trial,
        blank_ms=max(MASKING_MS - timing.gap_ms - timing.fixation_ms, 0) if lines else 0,
    )


def waiting(experiment: Experiment, text: str, trial: Trial, gap: str = "\n\n") -> Notice:
    """A notice that space ends, with the names of the trial's keys filled in."""
    text = _with_keys(text.strip() + gap + experiment.texts.go_on, trial.task)
    return Notice(text, trial.variant.test.background)


def farewell(experiment: Experiment, text: str, trial: Trial) -> Notice:
    return replace(waiting(experiment, text, trial), is_last=True)


def instructions(experiment: Experiment, label: str) -> str:
    """All that the observer is told about one task."""
    texts = [
        _with_keys(text.strip(), block)
        for block in experiment.blocks
        if block.label == label
        for text in (
            experiment.instructions,
            block.instructions or block.default_instructions(),
            *block.part_instructions(),
            *(question.prompt for question in block.then if "{" not in question.prompt),
        )
        if text
    ]
    return "\n\n".join(dict.fromkeys(texts))


def unfilled_names(experiment: Experiment, block: Block) -> list[str]:
    """Words in braces that name no answer of the task, and so may be mistakes."""
    return list(dict.fromkeys(re.findall(r"\{\w+\}", instructions(experiment, block.label))))


def _with_keys(text: str, block: Block) -> str:
    return filled(text, key_words(block.answer_keys))


def _keys_again(block: Block) -> str:
    """The paragraphs of the instructions that name keys, or else all of them."""
    paragraphs = re.split(r"\n\s*\n", (block.instructions or block.default_instructions()).strip())
    naming = [each for each in paragraphs if _with_keys(each, block) != each]
    return "\n\n".join(naming or paragraphs)
