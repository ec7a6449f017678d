"""One block of a config as a paragraph: what was shown, what was asked, and how often."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import PureWindowsPath
from typing import Any

from ...logs.format import in_a_sentence, is_a_note
from ...tables.selection import counted
from . import block as shown
from .block import StoredBlock, with_their_settings
from .facts import Facts, joined, name_and_unit, sentences, series, settings_in_words, words
from .questions import adjustment, further_questions

# They name the block, or serve the analysis or the model observer.
_NOT_SEEN = "task", "name", "observer", "curve", "analyse"
_ANSWERS = {
    "2afc": ("first", "second"),
    "ternary": ("first", "undecided", "second"),
    "same-different": ("same", "different"),
}
_OUTCOMES = {
    "hit": "a hit",
    "miss": "a miss",
    "false_alarm": "a false alarm",
    "correct_rejection": "a correct rejection",
}


def title(settings: Mapping[str, Any]) -> str:
    task: str = settings["task"]
    if task == "two-presentation":
        answers: str = settings["answers"]
        forced = "2-IFC" if settings["layout"] == "sequential" else "2AFC"
        return {"2afc": forced}.get(answers, answers)
    names = {"mlds": "MLDS", "mlcm": "MLCM", "yes-no": "yes/no", "classify": "classification"}
    return (names | {"adjust": "adjustment"}).get(task, task)


def paragraph(block: StoredBlock, scored: bool) -> str:
    """`scored` says whether an answer could be right or wrong."""
    own = _TASKS.get(block.settings["task"], _any_task)(block)
    own += _listed(block)
    texts = [
        *shown.stimuli(block),
        *shown.conditions(block),
        *own,
        *further_questions(block),
        *shown.timing(block, block.take("layout") == "sequential" or _is_oddity(block)),
        *_conduct(block, scored),
        *_instructions(block),
    ]
    for name in (*_NOT_SEEN, "spacing_deg"):
        block.take(name)
    left = {name: value for name, value in block.left.items() if value not in (None, [], {})}
    further = joined([block.timing.rest(), settings_in_words(left)])
    return sentences([*texts, further and f"further settings: {further}"])


def _is_oddity(block: StoredBlock) -> bool:
    return bool(block.settings.get("intervals"))


def _listed(block: StoredBlock) -> list[str]:
    order = "in its order" if block.take("order") == "listed" else "in random order"
    if not (name := block.take("trials")):
        return []
    times = counted(block.settings.get("repeats") or 1, "time")
    columns = series(name_and_unit(column)[0] for column in block.listed if not is_a_note(column))
    listed = f"the list “{PureWindowsPath(name).name}”, which gave the {columns}"
    return [f"the trials were the rows of {listed}, and it was run {times} {order}"]


def _any_task(block: StoredBlock) -> list[str]:
    levels = block.take("levels")
    return [f"the {_quantity(block)} took {block.levels(levels)}"] if levels else []


def _quantity(block: StoredBlock) -> str:
    return in_a_sentence(block.axis["name"])


def _side_by_side(block: StoredBlock) -> str:
    if spacing := block.take("spacing_deg"):
        return f"side by side, {words(spacing)}° from centre to centre"
    return "side by side, with gaps of a tenth of their width or 0.8°, whichever was more"


def _mlds(block: StoredBlock) -> list[str]:
    design, adaptive = block.take("design"), block.take("adaptive")
    how = f"every one was shown {counted(block.take('repeats') or 0, 'time')}"
    if adaptive:
        how = (
            f"there were {adaptive['trials']} trials{_in_each(block)}, drawn without replacement "
            "until every one had been shown, and then chosen to be the most informative"
        )
    examples = series(
        f"({', '.join(map(block.level, each))})" for each in block.take("examples") or ()
    )
    return [
        "in the MLDS task (Maloney & Yang, 2003), the observer saw "
        f"{'three' if design == 'triads' else 'four'} stimuli {_side_by_side(block)}, and judged "
        "which pair differed more",
        f"the {_quantity(block)} took {block.levels(block.take('levels'))}",
        f"{design} were in ascending or descending order at random, and {how}",
        examples and f"worked examples came first, with the levels {examples}",
    ]


def _mlcm(block: StoredBlock) -> list[str]:
    dimensions, adaptive = block.take("dimensions"), block.take("adaptive")
    listed = []
    for path, levels in dimensions.items():
        name, unit = name_and_unit(path)
        listed.append(f"{name} ({series(map(block.level, levels))}{unit})")
    attribute = block.take("attribute") or name_and_unit(next(iter(dimensions)))[0]
    how = f"every pair of different stimuli was shown {counted(block.take('repeats') or 0, 'time')}"
    if adaptive:
        how = f"{adaptive['trials']} pairs{_in_each(block)} were chosen to be the most informative"
    return [
        "in the conjoint measurement task (Ho, Landy & Maloney, 2008), the observer saw two "
        f"stimuli {_layout(block)}, and judged which had more {attribute}",
        f"the stimuli were every combination of {series(listed)}, and {how}",
    ]


def _layout(block: StoredBlock) -> str:
    return "one after the other" if block.take("layout") == "sequential" else _side_by_side(block)


_USUAL_SETTINGS = {"dots": "coherence", "plane": "slant", "stereogram": "relative disparity"}
_USUAL_SETTINGS |= {"array": "number of elements"}


def _blank(block: StoredBlock) -> str:
    """What a trial showed in place of the test. It is a blank only if nothing was there."""
    if level := block.take("blank_level"):
        return f"a reference ({_quantity(block)} {words(level)}{block.unit})"
    if block.has_pedestal:
        return "the pedestal alone"
    if block.shares_its_level and not block.zero_is_blank:
        usual = _USUAL_SETTINGS.get(block.settings["stimulus"]["kind"], "level")
        return f"a reference ({usual} 0)"
    return "a blank" if block.zero_is_blank else f"a reference ({_quantity(block)} 0{block.unit})"


def _two_presentations(block: StoredBlock) -> list[str]:
    levels, standards, blank = block.take("levels"), block.take("standards"), _blank(block)
    the_blank = re.sub(r"^a (\w+).*", r"the \1", blank)
    answers, changes = block.take("answers"), block.take("standard_stimulus")
    other = series(filter(None, [levels and blank, standards and "a standard"]), "or")
    tested = [f"{block.levels(levels)} against {the_blank}"] if levels else []
    tested += [
        f"{block.levels(each['levels'])} against the standard "
        f"{block.level(each['standard'])}{block.unit}"
        for each in standards
    ]
    adaptive = block.settings["adaptive"] or {}
    by = [] if not standards else ["standard"] if changes else ["standard", "side"]
    by += ["order"] if adaptive.get("per_order") else []
    owner = next(iter(block.varied), "").split(".")[0]
    shared = levels and blank == "a blank" and owner in block.other_parts
    undecided = answers != "2afc" and block.format_version > 1
    return [
        f"a test and {other} were shown {_layout(block)}, in balanced order, and the observer "
        f"answered {series((f'“{each}”' for each in _ANSWERS[answers]), 'or')}",
        changes and f"the standard differed from the test in having {settings_in_words(changes)}",
        f"the test's {_quantity(block)} took {'; '.join(tested)}",
        f"the blank had the same {_quantity(block)} as the test" if shared else "",
        _placement(block, "trials", series(by), to_pse=bool(changes), undecided=undecided),
    ]


def _signals(block: StoredBlock) -> list[str]:
    return [
        f"each trial showed either a signal or {_blank(block)}",
        f"the signal's {_quantity(block)} took {block.levels(block.take('levels'))}",
        _placement(block, "signal trials"),
    ]


def _rating(block: StoredBlock) -> list[str]:
    return [
        *_signals(block),
        f"a signal was shown on {_percent(block.take('signal_probability'))} of all trials",
        f"the observer rated their confidence in a signal on {len(block.settings['keys'])} points",
    ]


def _yes_no(block: StoredBlock) -> list[str]:
    usual, criteria = block.take("signal_probability"), block.take("criteria") or ()
    texts = [*_signals(block), "the observer said whether the signal was there"]
    if not criteria:
        return [*texts, f"a signal was shown on {_percent(usual)} of all trials"]
    texts.append(
        f"all those trials were run in each of {counted(len(criteria), 'criterion block')}"
    )
    for each in criteria:
        share = _percent(each["signal_probability"] or usual)
        text = f"in the block “{each['name']}”, a signal was shown on {share} of the trials"
        if payoffs := each["payoffs"]:
            points = (f"{words(payoffs[key])} for {name}" for key, name in _OUTCOMES.items())
            text += f", and the payoffs were {series(points)}"
        texts.append(text)
        texts.append(
            each["instructions"]
            and f"its instructions were: {_quoted(block, each['instructions'])}"
        )
    if any(each["payoffs"] for each in criteria):
        texts.append(
            block.timing.say("the running score was shown for {feedback_ms} ms after each trial")
        )
    return texts


def _classify(block: StoredBlock) -> list[str]:
    boundary = block.take("boundary")
    than = "" if boundary is None else f" than {block.level(boundary)}{block.unit}"
    unsure = ", or answered “undecided”" * (block.take("answers") == "ternary")
    return [
        f"the observer saw one stimulus, and judged its {_quantity(block)} as “less” or "
        f"“more”{than}{unsure}",
        f"it took {block.levels(block.take('levels'))}",
        _placement(block, "trials", to_pse=True),
    ]


def _choice(block: StoredBlock) -> list[str]:
    alternatives = block.named_changes("alternatives")
    equally = ", equally often," * (not block.settings.get("trials"))
    shown = (
        f"each trial showed one of {len(alternatives)} alternatives{equally} and the observer said "
        f"which: {series(with_their_settings(block, alternatives), 'or')}"
    )
    if count := block.take("intervals"):
        shown = (
            f"each trial had {count} intervals, and the observer said which one differed from the "
            f"standard of {block.level(block.take('standard'))}{block.unit} in the others"
        )
    return [
        shown,
        f"the {_quantity(block)} took {block.levels(block.take('levels'))}",
        _placement(block, "trials"),
    ]


def _adjust(block: StoredBlock) -> list[str]:
    how, levels = adjustment(block.take("adjust"), block.settings["keys"]), block.take("levels")
    most = "up to " if block.settings.get("stop") else ""
    block.take("level_scale")
    settings = f"{most}{counted(block.take('repeats'), 'setting')}{_in_each(block)}"
    return [
        f"the observer {how}",
        levels and f"the {_quantity(block)} of the reference took {block.levels(levels)}",
        f"each level had {settings}, in random order" if levels else f"there were {settings}",
    ]


_TASKS: dict[str, Callable[[StoredBlock], list[str]]] = {
    "mlds": _mlds,
    "mlcm": _mlcm,
    "two-presentation": _two_presentations,
    "yes-no": _yes_no,
    "rating": _rating,
    "classify": _classify,
    "choice": _choice,
    "adjust": _adjust,
}


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _in_each(block: StoredBlock) -> str:
    weighted = ", times its weight" * any(weight > 1 for weight in block.weights.values())
    return f" in each condition{weighted}" if block.settings.get("conditions") else ""


def _placement(
    block: StoredBlock, trials: str, by: str = "", to_pse: bool = False, undecided: bool = False
) -> str:
    """How the levels were chosen. `by` names what has tracks of its own."""
    repeats, adaptive = block.take("repeats"), block.take("adaptive")
    most = "up to " if block.settings.get("stop") else ""
    if not adaptive:
        had = f"each level had {most}{repeats} {trials}{_in_each(block)}, in random order"
        return "" if block.settings.get("trials") else had
    length = f"{most}{adaptive['trials']} {trials}"
    if block.settings.get("trials"):
        length = f"{most}as many {trials} as the list gave"
    if adaptive["method"] == "joint":
        if block.settings.get("curve"):
            return f"QUEST+ (Watson, 2017) chose the condition and the level of {length}"
        start = ", starting from the observer's MLDS scale" if adaptive.get("scale") else ""
        pairs = f"the most informative pair for {length}{_in_each(block)}"
        return f"one model of all standards chose {pairs}{start}"
    easier = ", the lower levels being the easier" if adaptive.get("easier") == "lower" else ""
    tracks = f"{length}{f', one for each {by}' if by else ''}{_in_each(block)}{easier}"
    if adaptive.get("start") is not None:
        tracks += f", starting from {block.level(adaptive['start'])}"
    if adaptive["method"] == "quest":
        alone = ", so as to lower the threshold's variance" * bool(
            most and not (to_pse or undecided)
        )
        return f"QUEST+ (Watson, 2017) chose among these levels{alone}, in runs of {tracks}"
    step, down, ratio = block.distance(adaptive["step_up"]), adaptive["down"], adaptive["ratio"]
    if to_pse:
        rule = f"1-up/1-down staircases with steps of {step}"
    elif undecided and (down, ratio) == (3, None):
        rule = (
            "tracks that put a third of the trials at their lowest level, and a third each on "
            f"weighted up-down staircases (Kaernbach, 1991) for 30% and 90% correct, "
            f"with steps of at most {step}"
        )
    else:
        ratio = f"{words(ratio)} times that" if ratio else "in the ratio that converges"
        rule = (
            f"weighted {down}-down/1-up staircases (García-Pérez, 1998), with steps up of {step} "
            f"and steps down {ratio}"
        )
    return f"within that range, levels were set by {rule}, in runs of {tracks}"


def _conduct(block: StoredBlock, scored: bool) -> list[str]:
    practice, tones = block.take("practice"), Facts(block.take("tones") or {})
    told, by_tone = block.take("feedback") and scored, tones.take("feedback")
    told_in_practice = practice and practice["feedback"] and scored
    how = block.timing.say("as a word shown for {feedback_ms} ms", when=told or told_in_practice)
    if by_tone:
        how = tones.say("as a tone of {correct_hz} Hz if right and {wrong_hz} Hz if wrong")
    marked = tones.say(
        "a tone of {interval_hz} Hz began each presentation", when=tones.take("intervals")
    )
    adaptation, pause, stop = map(block.take, ("adaptation_s", "break_every", "stop"))
    return [
        marked,
        f"feedback followed each trial, {how}"
        if told
        else "there was no feedback" * (not _pays(block)),
        practice
        and f"{counted(practice['trials'], 'practice trial')} came first"
        + (
            ", with feedback" + f" {how}" * (not told)
            if told_in_practice
            else ", with no feedback" * bool(told)
        ),
        tones.say(
            "tones lasted {duration_ms} ms, at {volume} of full amplitude", when=marked or by_tone
        ),
        f"before the task, and on resuming it, the observer adapted to the background for "
        f"{words(adaptation)} s"
        if adaptation
        else "",
        pause and f"the observer could rest after every {counted(pause, 'trial')}",
        stop
        and "the task was set to end early once the 95% interval of each main estimate lay within "
        f"±{block.distance(stop['precision'])}",
    ]


def _pays(block: StoredBlock) -> bool:
    return any(each["payoffs"] for each in block.settings.get("criteria") or ())


def _keys(block: StoredBlock) -> dict[str, str]:
    keys = block.take("keys")
    if isinstance(keys, list):
        return {str(rating): key for rating, key in enumerate(keys, 1)}
    offered = _ANSWERS.get(block.settings.get("answers", ""))
    if block.settings["task"] == "classify":
        offered = ("less", "more", *["undecided"] * (block.settings.get("answers") == "ternary"))
    return (
        {k: v for k, v in keys.items() if not offered or k in offered}
        if isinstance(keys, dict)
        else {}
    )


def _quoted(block: StoredBlock, instructions: str) -> str:
    keys = _keys(block)
    filled = re.sub(r"\{([^{}]+)\}", lambda name: f"[{keys.get(name[1], name[1])}]", instructions)
    return f"“{' '.join(filled.split())}”"


def _instructions(block: StoredBlock) -> list[str]:
    keys, instructions = _keys(block), block.take("instructions")
    answered = "the observer answered by clicking on a place" * (
        block.settings.get("keys") == "click"
    )
    if isinstance(block.settings.get("keys"), list):
        answered = f"from the lowest rating up, the keys were {series(keys.values())}"
    elif keys:
        each = (f"[{key}] for “{answer}”" for answer, key in keys.items())
        answered = f"the keys were {series(each)}".replace("[none]", "no key before the deadline")
    return [answered, instructions and f"the instructions were: {_quoted(block, instructions)}"]
