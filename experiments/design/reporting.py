"""Check what a block asks of its report, before any trial is run."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...analysis.jobs import in_words
from ...analysis.logs.format import PREVIOUS, Column
from ...analysis.logs.tasks import columns
from ..config.mistakes import Mistake, did_you_mean, located
from ..tasks.block import Block
from ..tasks.block_reporting import Analysis
from .columns import setting_columns
from .definition import definition


def check_reporting(blocks: Sequence[Block]) -> None:
    for index, block in enumerate(blocks):
        logged = columns(block.kind, setting_columns([block])) if block.analyse else {}
        with located(index):
            _check_names(block)
        for number, asked in enumerate(block.analyse):
            with located(index, "analyse", number):
                _check(block, asked, logged)
                if asked.label and any(asked.label == a.label for a in block.analyse[:number]):
                    raise Mistake("another result has this label", "label")


def fit_quantities(block: Block) -> list[str]:
    from ...analysis.methods import QUANTITIES

    methods = [block.main_method, *({q.name for q in block.then} & set(QUANTITIES))]
    return [name for method in methods for name in QUANTITIES.get(method, "").split()]


def _check_names(block: Block) -> None:
    if not (block.labels or block.reference):
        return
    settings = [definition(block, variant).get("settings", {}) for variant in block.variants]
    values = {name: [in_words(own.get(name)) for own in settings] for s in settings for name in s}
    further = ["session", "group", *(name for asked in block.analyse for name in asked.by)]
    for name, label in block.labels.items():
        wholes = ["level", *fit_quantities(block)] if isinstance(label, str) else []
        _require(name, [*values, *further, *wholes], "labels", name)
        for value in label if isinstance(label, dict) and name in values else ():
            _require(in_words(value), values[name], "labels", name)
    if isinstance(block.reference, str):
        _require(block.reference, values.get("name", ()), "reference")
    for name, value in block.reference.items() if isinstance(block.reference, dict) else ():
        _require(name, [*values, *further], "reference", name)
        if name in values:
            _require(in_words(value), values[name], "reference", name)


def _check(block: Block, asked: Analysis, logged: dict[str, Column]) -> None:
    fitted = fit_quantities(block)
    words = {name for name, column in logged.items() if column.kind is str}
    _require(asked.measure, [*logged, *fitted], "measure")
    if asked.measure not in logged and (asked.within or asked.statistic != "mean"):
        setting = "within" if asked.within else "statistic"
        raise Mistake("this applies to a logged column, and not to a fit's quantity", setting)
    settings = [*block.condition_paths, *(block.varied_paths if "level" in logged else ())]
    factors = [*logged, *settings, "session", *(PREVIOUS + name for name in logged)]
    for at, name in enumerate(asked.by):
        _require(name, [*factors, "group"], "by", at)
    for name, values in asked.where.items():
        _require(name, [*factors, "group"], "where", name)
        for value in values if (possible := _possible(block, name, logged)) else ():
            _require(str(int(value) if isinstance(value, bool) else value), possible, "where", name)
    if asked.slope:
        _require(asked.slope, factors, "slope")
    for setting, name in (("measure", asked.measure), ("slope", asked.slope or "")):
        if name.removeprefix(PREVIOUS) in words and not _is_numbered(block, name, logged):
            raise Mistake(f"{name} holds words, and this needs numbers", setting)


def _possible(block: Block, name: str, logged: dict[str, Column]) -> list[str]:
    """A column's only values, where they are known."""
    name = name.removeprefix(PREVIOUS)
    if name == "alternative":
        return [str(each.name) for each in getattr(block, "alternatives", ())]
    if name == "correct" or name.endswith("_correct"):
        return ["0", "1"]
    return list(map(str, logged[name].allowed)) if name in logged else []


def _is_numbered(block: Block, name: str, logged: dict[str, Column]) -> bool:
    """Answers and alternatives may be named by digits."""
    answers = {question.name: question.input.keys for question in block.questions}
    values = _possible(block, name, logged) or answers.get(name.removeprefix(PREVIOUS), ())
    return bool(values) and all(value.isdigit() for value in values)


def _require(name: str, known: Collection[str], *where: str | int) -> None:
    if name not in known:
        shown = ", ".join(each for each in dict.fromkeys(known) if not each.startswith(PREVIOUS))
        hint = did_you_mean(name, known) or f"it has {shown or 'none'}"
        raise Mistake(f"this block has no {name!r}; {hint}", *where)
