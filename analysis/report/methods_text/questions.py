"""Adjustments and further questions in words."""

from __future__ import annotations

from collections.abc import Mapping
from math import log10
from typing import Any

from .block import StoredBlock
from .facts import name_and_unit, series, words


def adjustment(adjust: Mapping[str, Any], keys: Any) -> str:
    name, unit = name_and_unit(adjust["path"])
    low, high = map(words, adjust["range"])
    step = words(adjust["step"]) + unit
    if adjust["scale"] == "log10":
        # Whole steps fill the range.
        span = log10(adjust["range"][1] / adjust["range"][0])
        step = f"{span / round(span / adjust['step']):.3g} log10 units"
    start = "a random start" if adjust["start"] is None else f"a start of {words(adjust['start'])}"
    wrap = {True: ", wrapping round", False: ", stopping at the ends"}.get(adjust["wrap"], "")
    return (
        f"adjusted the {name} with {'the mouse' if keys == 'mouse' else 'keys'}, between {low} and "
        f"{high}{unit} in steps of {step}{wrap}, from {start}"
    )


def further_questions(block: StoredBlock) -> list[str]:
    texts = []
    for question in block.take("then") or ():
        if question["adjust"]:
            how = adjustment(question["adjust"], question["keys"])
        elif question["scale"]:
            ends = " (from “{}” to “{}”)".format(*question["ends"]) if question["ends"] else ""
            how = f"rated “{question['name']}” on {question['scale']} points{ends}"
        else:
            how = f"answered {series((f'“{name}”' for name in question['keys']), 'or')}"
        prompt = " ".join(question["prompt"].split())
        right = question["correct"] and name_and_unit(question["correct"])[0]
        texts.append(
            f"the observer then {how}"
            + (f", under the prompt “{prompt}”" if prompt else "")
            + (f", to report the {right}" if right else "")
        )
    return texts
